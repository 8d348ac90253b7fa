// Every page works without this. It only saves a click or a reload.

async function load(url) {
  const response = await fetch(url);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

// A link marked data-inline is replaced by the #part of the page that it leads to.
async function inline(link) {
  link.setAttribute("aria-busy", "true");
  const part = await load(link.href).then((page) => page.getElementById("part"), () => null);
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
function inUse(region) {
  const selection = getSelection();
  return (
    region.querySelector(":focus-visible, :active, details[open]") ||
    (!selection.isCollapsed && selection.containsNode(region, true)) ||
    [...region.querySelectorAll("input, textarea")].some((field) => field.value !== field.defaultValue)
  );
}

async function follow(pause) {
  if (!document.querySelector("[data-live]")) return;
  await new Promise((resolve) => setTimeout(resolve, pause));
  const page = document.hidden ? null : await load(location.href).catch(() => null);
  for (const region of document.querySelectorAll("[data-live]")) {
    const fresh = page?.getElementById(region.id);
    if (fresh && !fresh.isEqualNode(region) && !inUse(region)) region.replaceWith(fresh);
  }
  follow(Math.min(pause * 1.5, 2000));
}

follow(250);

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.closest("input, textarea, select")) {
    event.preventDefault();
    document.querySelector('input[name="q"]')?.focus();
  }
});
