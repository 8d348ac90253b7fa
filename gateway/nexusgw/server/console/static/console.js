// Every page works without this. It only saves a click or a reload.

const PATIENCE_MS = 15000;

async function load(url) {
  const options = { headers: { "Nexusgw-Script": "yes" }, signal: AbortSignal.timeout(PATIENCE_MS) };
  const response = await fetch(url, options);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return { page, status: response.status };
}

// A link marked data-inline is replaced by the #part of the page that it leads to.
async function inline(link) {
  link.setAttribute("aria-busy", "true");
  const part = await load(link.href).then(({ page }) => page.getElementById("part"), () => null);
  link.removeAttribute("aria-busy");
  if (!part) return false;
  const hadFocus = link === document.activeElement;
  part.removeAttribute("id");
  link.replaceWith(part);
  if (hadFocus) part.focus();
  return true;
}

document.querySelectorAll('a[data-inline="at once"]').forEach(inline);

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-inline]");
  if (!link || event.metaKey || event.ctrlKey || event.shiftKey) return;
  event.preventDefault();
  if (!(await inline(link))) location.assign(link.href);
});

// A region marked data-live follows the page, except while someone is using it.
// Whenever what is shown may be out of date, the page says so.
function inUse(region) {
  const selection = getSelection();
  return (
    region.querySelector(":focus-visible, :active, details[open], form[aria-busy]") ||
    (!selection.isCollapsed && selection.containsNode(region, true)) ||
    [...region.querySelectorAll("input, textarea")].some((field) => field.value !== field.defaultValue)
  );
}

// Gives why the page is out of date, if it still is.
async function refresh() {
  const { page, status } = await load(location.href).catch(() => ({}));
  if (status === 401 || status === 403) return "You are no longer signed in. Reload the page to sign in.";
  if (status === 404) return "The gateway no longer has what it shows.";
  if (status !== 200) return "The gateway does not answer. The page keeps trying.";
  let why = "";
  for (const region of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(region.id);
    if (!fresh || fresh.isEqualNode(region)) continue;
    if (!inUse(region)) region.replaceWith(fresh);
    else if (fresh.textContent !== region.textContent) why = "It waits while you use it. Press Escape, or close what is open.";
  }
  return why;
}

async function follow(pause, currentAt) {
  if (!document.querySelector("[data-live]")) return;
  await new Promise((resolve) => setTimeout(resolve, pause));
  if (!document.hidden) {
    const why = await refresh();
    if (!why) currentAt = new Date();
    const stale = document.getElementById("stale");
    const text = why && `This page is as it was at ${currentAt.toISOString().slice(11, 19)}. ${why}`;
    if (stale.textContent !== text) Object.assign(stale, { textContent: text, hidden: !why });
  }
  follow(Math.min(pause * 1.5, 2000), currentAt);
}

follow(250, new Date());

// Back must lead to the call that was sent, and never to the same input under a new request ID.
function keepCall(form, button) {
  const address = new URL(location);
  const sent = button?.name === "new_request_id" ? button : form.elements.request_id;
  address.searchParams.set("request_id", sent.value);
  history.replaceState({ body: form.elements.body.value }, "", address);
}

// A form is sent once. It is free again on Back, or if no answer has come for long.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.hasAttribute("aria-busy")) return event.preventDefault();
  form.setAttribute("aria-busy", "true");
  if (form.elements.request_id && form.elements.body) keepCall(form, event.submitter);
  const free = () => form.removeAttribute("aria-busy");
  setTimeout(free, PATIENCE_MS);
  addEventListener("pageshow", free, { once: true });
});

// A page that answers a form takes the place of the form's request in the history, so that Back
// and a reload only read. What was typed is kept there too, and is not sent anywhere.
const fields = [...document.querySelectorAll("main textarea[name]")];
if (document.body.hasAttribute("data-posted")) {
  const address = document.querySelector("[data-address]")?.dataset.address ?? location.href;
  history.replaceState(Object.fromEntries(fields.map((field) => [field.name, field.value])), "", address);
  document.querySelector('#answer, main [role="alert"]')?.scrollIntoView({ block: "nearest" });
} else {
  for (const field of fields) field.value = history.state?.[field.name] ?? field.value;
}

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.closest("input, textarea, select")) {
    event.preventDefault();
    document.querySelector('input[name="q"]')?.focus();
  } else if (event.key === "Escape") {
    for (const box of document.querySelectorAll(".confirm[open], [data-live] details[open]")) {
      box.open = false;
      if (box.contains(document.activeElement)) box.querySelector("summary").focus();
      if (box.closest("[data-live]")) document.activeElement.blur();
    }
  }
});
