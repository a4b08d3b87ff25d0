import json
import re

from playwright.sync_api import expect

from tests.calls import ALL_SOURCES, chat

DOG = "I have a greyhound named Thimblewick."


def test_a_user_is_found_opened_exported_and_deleted(page, service, rest, violations):
    rest.post("/agents", json={"id": "kennel", "name": "Kennel", **ALL_SOURCES}).raise_for_status()
    # The dog is on the second page of the conversation.
    long_chat = chat(*(f"Line {number}" for number in range(130)), DOG)
    for user, messages in (("wren-fable", long_chat), ("pip-fable", chat("Hello"))):
        path = f"/agents/kennel/conversations/chat-of-{user}"
        rest.post(f"{path}/messages", json={"user_id": user, "messages": messages}).raise_for_status()
        rest.post(f"{path}/flush").raise_for_status()
    service.wait_idle(rest)

    page.goto("/agents/kennel/users")
    rows = page.locator("#results .row-link")
    expect(rows).to_have_count(2)
    page.get_by_role("searchbox").fill("wren")
    expect(rows).to_have_text(["wren-fable"])
    expect(page).to_have_url(re.compile(r"\?q=wren$"))
    assert violations(page) == []

    rows.click()
    expect(page.locator("#facts")).to_contain_text(DOG)
    assert "wren" not in page.url + page.title()
    assert violations(page) == []

    page.get_by_role("link", name="message 131").click()
    expect(page.locator(".message:target")).to_contain_text(DOG)
    expect(page.locator(".message:target")).to_be_in_viewport()
    assert violations(page) == []
    page.go_back()

    with page.expect_download() as download:
        page.get_by_role("button", name="Export as JSON").click()
    exported = json.loads(download.value.path().read_bytes())
    assert len(exported["messages"]) == 131
    assert DOG in [fact["text"] for fact in exported["facts"]]

    page.get_by_role("link", name="Delete…").click()
    expect(page.locator("dt:text-is('Messages') + dd")).to_have_text("131")
    assert violations(page) == []
    assert "Thimblewick" in service.dump()
    page.get_by_role("button", name="Delete user").click()
    expect(rows).to_have_text(["pip-fable"])
    service.wait_idle(rest)
    assert not re.search("Thimblewick|wren-fable", service.dump())
