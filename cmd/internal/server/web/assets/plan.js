// The page of one plan: rulings, and the apply's progress.

import { sign } from "./passkeys.js";
import { follow, post, refresh } from "./server.js";

const byId = (id) => document.getElementById(id);

// The ruling names the digests that the page shows, and not what the server has by now.
async function rule(reject, reason) {
  const { shown, signed } = byId("standing").dataset;
  try {
    const decision = await post("/rulings/begin", { ruling: { ...JSON.parse(shown), reason }, reject });
    if (signed !== undefined) {
      decision.ruling.signature = JSON.stringify(await sign(decision.challenge, decision.passkey_id));
    }
    await post("/rulings", decision);
    byId("rejection").close();
  } finally {
    await refresh();
    showProgress();
  }
}

export const approve = () => rule(false, "");
export const openRejection = () => byId("rejection").showModal();
export const closeRejection = () => byId("rejection").close();

export async function reject() {
  const reason = byId("reason").value.trim();
  if (!reason) {
    throw new Error("A rejection needs a reason.");
  }
  await rule(true, reason);
}

let progress;

export function followPlan(main) {
  follow(`/live/plans/${encodeURIComponent(main.dataset.plan)}`, async (news) => {
    progress = news;
    const { status, approvals } = byId("standing").dataset;
    if (news.status !== status || news.approvals !== Number(approvals)) {
      await refresh();
    }
    showProgress();
  });
}

function showProgress() {
  const bar = document.querySelector("progress");
  if (!bar || !progress) {
    return;
  }
  const done = new Set(progress.done);
  for (const change of document.querySelectorAll("[data-addr]")) {
    change.classList.toggle("applied", done.has(change.dataset.addr));
  }
  const steps = Number(byId("main").dataset.steps);
  const count = progress.status === "applied" ? steps : Math.min(done.size, steps);
  bar.value = count;
  byId("progress-words").textContent = `${count} of ${steps} done. ${progress.message ?? ""}`;
}
