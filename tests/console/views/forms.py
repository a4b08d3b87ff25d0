def as_shown(page):
    """What a browser would post if the page's form were sent untouched."""
    return {field.name: field.value() for field in page.context["form"] if field.value() is not None}
