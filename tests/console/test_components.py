import pytest
from django.template import Context, Template
from django.utils import timezone

MARKUP = '"><script>alert(1)</script>'


def render(source, **values):
    return Template("{% load ui %}" + source).render(Context(values))


@pytest.mark.parametrize(
    "source",
    [
        "{% badge text %}",
        "{% button text href=text %}",
        "{% stat text text hint=text %}",
        "{% key_values pairs %}",
        "{% quote text source=text %}",
        "{% code text label=text %}",
        "{% progress text 1 2 %}",
        "{% stacked_bar pairs %}",
        "{% card text description=text %}{{ text }}{% endcard %}",
        "{% table text %}{% endtable %}",
        "{% notice title=text %}{{ text }}{% endnotice %}",
        "{% empty_state text text %}{% endempty_state %}",
        "{% chat_message text name=text anchor=text note=text at=now %}{{ text }}{% endchat_message %}",
        "{% timeline_item at=now %}{{ text }}{% endtimeline_item %}",
        "{% filter_bar 'Search' %}{% endfilter_bar %}",
        "{% danger_zone text text %}{{ text }}{% enddanger_zone %}",
    ],
)
def test_text_stays_text(source, rf):
    html = render(source, text=MARKUP, pairs=[(MARKUP, 1)], now=timezone.now(), request=rf.get("/", {"q": MARKUP}))
    assert "&lt;script&gt;" in html
    assert "<script>" not in html


def test_the_parts_of_a_stacked_bar_follow_one_another():
    html = render("{% stacked_bar parts total=8000 %}", parts=[("System", 1000), ("History", 2500)])
    assert 'viewBox="0 0 8000 1"' in html
    assert 'x="1000" width="2500"' in html
