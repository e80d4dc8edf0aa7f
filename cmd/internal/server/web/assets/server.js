// Talks to the server.

// The session's key. Unlike the cookie, storage is not shared with other ports of this host.
const keyName = "plangate-key";

export async function post(path, body = {}) {
  const response = await fetch(path, {
    method: "POST",
    headers: { "Content-Type": "application/json", "Plangate-Key": localStorage.getItem(keyName) ?? "" },
    body: JSON.stringify(body),
  });
  const answer = await response.json().catch(() => ({ message: `the server answered ${response.status}` }));
  if (!response.ok) {
    const message = answer.message[0].toUpperCase() + answer.message.slice(1);
    throw new Error(`${message}. ${answer.next ?? ""}`);
  }
  return answer;
}

export async function openSession(path, proof) {
  const { key } = await post(path, proof);
  if (key) {
    localStorage.setItem(keyName, key);
  }
}

let refreshing = Promise.resolve();

// Fetches this page again, and replaces the parts that are marked data-current. One runs at a time.
export function refresh() {
  refreshing = refreshing.catch(() => {}).then(replaceParts);
  return refreshing;
}

async function replaceParts() {
  const response = await fetch(location.href);
  if (response.status === 401) {
    location.reload();
  }
  if (!response.ok) {
    return;
  }
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-current]")) {
    const replacement = fresh.getElementById(part.id);
    if (replacement.isEqualNode(part)) {
      continue;
    }
    const focused = part.contains(document.activeElement) ? document.activeElement : null;
    part.replaceWith(replacement);
    if (focused) {
      // Never a button: a key that was meant for one must not press whichever took its place.
      (document.getElementById(focused.id) ?? replacement.querySelector("[role=status]"))?.focus();
    }
  }
}

// Calls receive with each event while the page is in view. A browser allows few connections to one host.
export function follow(path, receive) {
  let events;
  const connect = () => {
    events?.close();
    if (document.hidden) {
      return;
    }
    events = new EventSource(path);
    events.onmessage = (event) => receive(JSON.parse(event.data));
    events.onerror = () => {
      // The browser tries again by itself, unless the server refused.
      if (events.readyState === EventSource.CLOSED) {
        setTimeout(() => refresh().finally(connect), 5000);
      }
    };
  };
  document.addEventListener("visibilitychange", connect);
  connect();
}
