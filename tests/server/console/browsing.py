"""What a person does on a page, and what is left of it."""

from playwright.async_api import expect

MARKUP = """<img src=x onerror="alert(1)"></textarea>'"&amp;{{7*7}}"""
OURS = {"Sec-Fetch-Site": "same-origin"}


async def press(page, name):
    await page.get_by_role("button", name=name, exact=True).click()


async def second_tab(page):
    """The same page, as another person has it open."""
    other = await page.context.new_page()
    await other.goto(page.url)
    return other


async def follow(page, name):
    await page.get_by_role("link", name=name, exact=True).click()


async def sees(page, text, within="main"):
    await expect(page.locator(within)).to_contain_text(text)


async def fits_a_phone(page):
    await page.set_viewport_size({"width": 360, "height": 700})
    assert await page.evaluate("document.documentElement.scrollWidth") == 360, page.url


async def stays_text(page, text=MARKUP):
    await sees(page, text)
    assert await page.locator("main img").count() == 0
    await fits_a_phone(page)


async def audited(gateway, action):
    """The records of one action, newest first."""
    return [r for r in (await gateway.get("/admin/audit")).json["items"] if r["action"] == action]
