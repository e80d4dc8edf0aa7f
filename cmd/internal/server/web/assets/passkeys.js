// Asks the browser for passkeys. Bytes come from the server as base64, and go to it as base64url.

const toBytes = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

function toText(buffer) {
  const base64 = btoa(String.fromCharCode(...new Uint8Array(buffer)));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

async function ask(question, members) {
  const origin = document.documentElement.dataset.origin;
  if (location.origin !== origin) {
    throw new Error(`Passkeys work only at this server's own address. Open ${origin}${location.pathname}`);
  }
  let credential;
  try {
    credential = await question();
  } catch (error) {
    throw new Error(
      "No passkey answered, so nothing was signed. Try again, " +
      `or get one for this site with "plangate approvers invite NAME". (${error.name})`);
  }
  const response = Object.fromEntries(members.map((name) => [name, toText(credential.response[name])]));
  return { id: credential.id, rawId: toText(credential.rawId), type: credential.type, response };
}

export function createPasskey({ name, challenge, algorithms }) {
  const publicKey = {
    challenge: toBytes(challenge),
    rp: { name: "plangate" },
    user: { id: crypto.getRandomValues(new Uint8Array(16)), name, displayName: name },
    pubKeyCredParams: algorithms.map((alg) => ({ type: "public-key", alg })),
    authenticatorSelection: { residentKey: "required", userVerification: "required" },
  };
  return ask(() => navigator.credentials.create({ publicKey }), ["clientDataJSON", "attestationObject"]);
}

// Without an id, the person chooses among their passkeys for this site.
export function sign(challenge, id) {
  const publicKey = {
    challenge: toBytes(challenge),
    userVerification: "required",
    allowCredentials: id ? [{ type: "public-key", id: toBytes(id) }] : [],
  };
  return ask(() => navigator.credentials.get({ publicKey }), ["clientDataJSON", "authenticatorData", "signature"]);
}
