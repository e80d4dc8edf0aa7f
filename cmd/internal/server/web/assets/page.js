// Runs the action that a button names in data-act, and the one that a page names in data-start.
// Text goes into the page only through textContent.

import { createPasskey, sign } from "./passkeys.js";
import * as plan from "./plan.js";
import { follow, openSession, post, refresh } from "./server.js";

// A link's secret is in its fragment.
const linkSecret = () => location.hash.slice(1);

const actions = {
  ...plan,

  async enter() {
    await openSession("/enter", { secret: linkSecret() });
    location.replace("/plans");
  },

  async readInvitation() {
    const { name } = await post("/enrol/begin", { secret: linkSecret() });
    document.getElementById("invited").textContent = name;
    document.getElementById("invitation").hidden = false;
    document.querySelector("button").focus();
  },

  async enrol() {
    const secret = linkSecret();
    const credential = await createPasskey(await post("/enrol/begin", { secret }));
    await openSession("/enrol", { secret, credential });
    location.replace("/plans");
  },

  async signIn() {
    const { nonce, challenge } = await post("/sign-in/begin");
    await openSession("/sign-in", { secret: nonce, credential: await sign(challenge) });
    location.reload();
  },

  async signOut() {
    await post("/sign-out").finally(() => location.reload());
  },

  followPlans() {
    let timer;
    follow("/live/plans", () => {
      // A burst of plans costs one fetch.
      timer ??= setTimeout(() => {
        timer = undefined;
        refresh();
      }, 300);
    });
  },
};

async function run(name, element) {
  const problem = element.closest("dialog, footer, main")?.querySelector(".problem[role=alert]");
  problem?.setAttribute("hidden", "");
  element.ariaBusy = "true";
  try {
    await actions[name](element);
  } catch (error) {
    if (!problem) {
      throw error;
    }
    problem.textContent = error.message;
    problem.hidden = false;
  } finally {
    element.ariaBusy = null;
  }
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-act]");
  if (button && !button.ariaBusy) {
    run(button.dataset.act, button);
  }
});

const main = document.querySelector("[data-start]");
if (main) {
  run(main.dataset.start, main);
  // A new link that is pasted over an old one differs only in its fragment.
  if (main.classList.contains("gate")) {
    addEventListener("hashchange", () => location.reload());
  }
}
