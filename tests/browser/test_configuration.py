from playwright.sync_api import expect


def test_a_preset_is_adjusted_previewed_in_the_inspector_and_saved(page, rest, violations):
    rest.post("/agents", json={"id": "dials", "memory": {"type": "summary"}}).raise_for_status()
    page.goto("/agents/dials/configuration")
    page.get_by_role("button", name="Hybrid").click()
    expect(page.locator("#effects")).to_contain_text("16 messages")
    page.get_by_label("Max Window Size").fill("6")
    expect(page.locator("#effects")).to_contain_text("7 messages")
    assert violations(page) == []

    page.get_by_role("button", name="Preview in the inspector").click()
    expect(page.locator("#difference")).to_contain_text("Max Window Size: 20 → 6")
    page.get_by_role("button", name="Inspect", exact=True).click()
    expect(page.locator("#difference")).to_contain_text("Memory Facts gets the defaults")
    assert rest.get("/agents/dials").json()["configuration"]["max_window_size"] == 20

    page.get_by_role("button", name="Save these settings").click()
    expect(page.locator("#toasts")).to_contain_text("Configuration saved")
    saved = rest.get("/agents/dials").json()
    assert (saved["configuration"]["max_window_size"], len(saved["sources"]["facts"])) == (6, 4)
