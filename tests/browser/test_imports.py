from playwright.sync_api import expect

LOG = "Chats;;;\nUser;Role;Message;Date\nimported-ada;User;<b>I keep bees.</b>;03/04/2026\nimported-ada;User;;\n"


def test_a_spreadsheet_is_previewed_asked_about_and_imported(open_page, rest, violations):
    def send(text):
        page.get_by_label("File", exact=True).set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": text})
        page.get_by_label("Agent", exact=True).select_option("importing")
        page.get_by_role("button", name="Upload and preview").click()

    def check():
        assert violations(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 390

    rest.post("/agents", json={"id": "importing"}).raise_for_status()
    page = open_page(viewport={"width": 390, "height": 800}, color_scheme="dark")
    page.goto("/imports")
    page.get_by_role("link", name="Import a file").click()
    send(b"who,what\n")
    expect(page.get_by_text("The file is not JSON")).to_be_visible()
    check()
    send(LOG.encode())
    page.get_by_text("<b>I keep bees.</b>").wait_for()
    check()
    page.get_by_role("button", name="Start the import").click()
    expect(page.get_by_text("row 3 can be read in two ways")).to_be_visible()
    page.get_by_label("Day first").check()
    page.get_by_role("button", name="Start the import").click()
    page.get_by_role("link", name="See the users").wait_for()
    check()
    assert '"4","It has no text."' in page.request.get(f"{page.url}/skipped").text()
    [message] = rest.get("/agents/importing/memory/users/imported-ada/export").json()["messages"]
    assert message["created_at"] == "2026-04-03T00:00:00Z"
    page.goto("/imports")
    check()
