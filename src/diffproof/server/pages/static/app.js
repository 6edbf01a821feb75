// All HTML comes from the server, which escapes it. This only fetches it and puts it in place.

const POLL_MS = 1000;
const root = document.documentElement;

document.getElementById("theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const now = root.dataset.theme === "auto" ? system : root.dataset.theme;
  const next = now === "dark" ? "light" : "dark";
  root.dataset.theme = next === system ? "auto" : next;
  document.cookie = `diffproof_theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
});

// A confirmation is shown once, and not again on reload.
const address = new URL(location);
if (address.searchParams.has("done")) {
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
}

const tabs = document.querySelector(".tabs");
const tab = tabs?.querySelector("[aria-current]");
if (tab) tabs.scrollLeft = tab.offsetLeft - (tabs.clientWidth - tab.clientWidth) / 2;

for (const time of document.querySelectorAll("time")) {
  time.title = new Date(time.dateTime).toString();
}

// Forms are sent from here so that a refusal shows beside what was typed, and loses none of it.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const place = document.getElementById(form.dataset.into);
  place?.replaceChildren();
  form.querySelector(".refusal")?.remove();
  const problem = await send(form, event.submitter, place).catch(
    () => "The server did not answer. Check that it is running, and try again.",
  );
  if (problem) refuse(place ?? form.querySelector(".save") ?? form, problem);
  if (problem || place) form.ariaBusy = null;
});

addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

// Returns what went wrong, if anything did.
async function send(form, button, place) {
  const body = new URLSearchParams(new FormData(form, button));
  const headers = { Accept: "application/json", "X-CSRF-Token": body.get("csrf") ?? "" };
  const response = await fetch(form.action, { method: "POST", headers, body });
  if (response.redirected) {
    const anchor = form.dataset.anchor ? `#${form.dataset.anchor}` : "";
    if ("stay" in form.dataset && location.pathname !== "/auth/key") location.reload();
    else location.assign(response.url + anchor);
  } else if (response.ok) {
    place.innerHTML = await response.text();
  } else {
    const { error, remedy } = await response.json().catch(() => ({}));
    return `${error ?? `The server answered ${response.status}.`} ${remedy ?? ""}`;
  }
}

function refuse(parent, problem) {
  const message = Object.assign(document.createElement("p"), { className: "flash bad refusal" });
  message.role = "alert";
  problem.split("`").forEach((text, index) => {
    const piece = document.createElement(index % 2 ? "code" : "span");
    message.append(Object.assign(piece, { textContent: text }));
  });
  parent.append(message);
  message.scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", ({ target }) => {
  const details = target.closest("summary.button")?.parentElement;
  if (details) setTimeout(() => details.querySelector("select, input.grow")?.focus());
});

// Replaces a part of the page with the server's latest. Returns the new part, if it is still there.
async function renew(part) {
  const response = await fetch(location.href, { headers: { Accept: "text/html" } });
  if (response.status >= 500) return part;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.getElementById(part.id);
  if (!fresh || fresh.innerHTML === part.served) return fresh;
  const focused = part.contains(document.activeElement) && document.activeElement.href;
  part.innerHTML = part.served = fresh.innerHTML;
  [...part.querySelectorAll("a")].find((link) => link.href === focused)?.focus();
  return fresh;
}

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function poll(part) {
  let fresh = part;
  while (fresh && "poll" in fresh.dataset) {
    await pause(POLL_MS);
    if (!document.hidden) fresh = await renew(part).catch(() => part);
  }
}

function follow(part) {
  const source = new EventSource(part.dataset.events);
  let turn = Promise.resolve();
  let due = false;
  // A burst of events asks for the page once.
  const update = () => {
    if (due) return;
    due = true;
    turn = turn.then(async () => {
      await pause(50);
      due = false;
      await renew(part).catch(() => {});
    });
  };
  source.addEventListener("progress", update);
  source.addEventListener("state", update);
  source.addEventListener("end", () => {
    source.close();
    location.reload();
  });
}

document.querySelectorAll("[data-poll]").forEach(poll);
document.querySelectorAll("[data-events]").forEach(follow);

// A large diff comes plain, and each file is coloured as it nears the window.
async function colour(file) {
  const response = await fetch(file.dataset.colours);
  if (!response.ok) return;
  const lines = await response.json();
  file.querySelectorAll(":scope > .code code").forEach((code, index) => {
    code.innerHTML = lines[index];
  });
}

const near = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      near.unobserve(target);
      colour(target);
    }
  },
  { rootMargin: "800px" },
);
addEventListener("load", () => {
  document.querySelectorAll("[data-colours]").forEach((file) => near.observe(file));
});
