"""The charts of Insights, as Vega-Lite.

Outside text goes in only as the values of rows, which Vega draws and escapes as text. It is never
a column's name or part of an expression.
"""

from typing import TYPE_CHECKING, Any

import streamlit as st

from signoff.ui.base import text

if TYPE_CHECKING:
    from pandas import DataFrame

Spec = dict[str, Any]

# Each is legible on both themes, and they differ in lightness as well as in hue.
TEAL, AMBER, RED, GREY = "#14857b", "#e0a63c", "#b5483f", "#97a3a0"
RESULTS = {"Approved unchanged": TEAL, "Edited": AMBER, "Partly approved": "#4f8fd1"}
RESULTS |= {"Cancelled": RED, "Answered": GREY}
RESULTS |= {"Refused by the tool": "#c792d6", "Failed": "#6f4a9e"}
UNITS = {"days": 24 * 3600, "hours": 3600, "minutes": 60, "seconds": 1}
CLOCKS = {"%H:%M:%S": 300, "%H:%M": UNITS["days"], "%a %H:%M": 4 * UNITS["days"]}
"""How to write a time on an axis that spans up to so many seconds."""
ROW_HEIGHT = 44

_SHARE: Spec = {
    "field": "Share",
    "type": "quantitative",
    "axis": {"format": "%", "title": None, "tickCount": 5},
    "scale": {"domain": [0, 1]},
}
_LEGEND: Spec = {"orient": "bottom", "title": None, "columnPadding": 8, "columns": 3, "offset": 4}


def corrections(rows: "DataFrame") -> None:
    """Rows of Name, Field, Workflow, Reviews and Share."""
    encoding = {"x": _SHARE, "color": {"value": AMBER}, "tooltip": _tooltip("Workflow", "Field")}
    _bars(rows, "Name", encoding, "The share of reviews in which each field was corrected")


def results(rows: "DataFrame") -> None:
    """Rows of Workflow, Result, Reviews and Share."""
    found = {name: colour for name, colour in RESULTS.items() if name in set(rows["Result"])}
    scale = {"domain": list(found), "range": list(found.values())}
    encoding = {
        "x": _SHARE,
        "color": {"field": "Result", "scale": scale, "legend": _LEGEND},
        "order": {"field": "Order"},
        "tooltip": _tooltip("Workflow", "Result"),
    }
    ordered = rows.assign(Order=rows["Result"].map(list(RESULTS).index))
    _bars(ordered, "Workflow", encoding, "How each workflow's reviews ended")


def waits(rows: "DataFrame") -> None:
    """Rows of Workflow, Measure, Seconds and Wait, which is the same in words."""
    unit = next((u for u, size in UNITS.items() if rows["Seconds"].max() >= 3 * size), "seconds")
    encoding = {
        "x": {
            "field": "Amount",
            "type": "quantitative",
            "stack": None,
            "axis": {"title": unit.capitalize(), "tickCount": 5},
        },
        "color": {
            "field": "Measure",
            "sort": None,
            "scale": {"range": [GREY, TEAL]},
            "legend": _LEGEND,
        },
        "tooltip": [{"field": name} for name in ("Workflow", "Measure", "Wait")],
    }
    scaled = rows.assign(Amount=rows["Seconds"] / UNITS[unit])
    _bars(scaled, "Workflow", encoding, "How long each workflow's items waited")


def backlog(rows: "DataFrame") -> None:
    """Rows of `at` and `waiting`."""
    at: Spec = {"field": "at", "type": "temporal"}
    span = (rows["at"].max() - rows["at"].min()).total_seconds()
    clock = next((form for form, up_to in CLOCKS.items() if span < up_to), "%e %b")
    waiting: Spec = {"field": "waiting", "type": "quantitative"}
    spec = {
        "mark": {
            "type": "area",
            "interpolate": "step-after",
            "color": TEAL,
            "fillOpacity": 0.2,
            "line": {"color": TEAL},
        },
        "encoding": {
            "x": at | {"axis": {"title": None, "tickCount": 4, "format": clock}},
            "y": waiting | {"axis": {"title": None, "tickMinStep": 1, "format": ",d"}},
            "tooltip": [
                at | {"title": "At", "format": "%e %b %H:%M"},
                waiting | {"title": "Items"},
            ],
        },
    }
    _draw(rows, spec, height=240, alt="How many items were waiting, over time")


def _bars(rows: "DataFrame", by: str, encoding: Spec, alt: str) -> None:
    # A name stands above its bar, where it has the whole width even on a phone.
    axis = {
        "title": None,
        "labelAlign": "left",
        "labelBaseline": "bottom",
        "labelOffset": -9,
        "labelPadding": 0,
        "labelLimit": {"expr": "width"},
        "labelFontSize": 13,
        "maxExtent": 0,
    }
    spec = {
        "mark": {"type": "bar", "height": 14},
        "height": {"step": ROW_HEIGHT},
        "autosize": {"type": "fit-x", "contains": "padding"},
        "padding": {"top": 6, "left": 2, "right": 2},
        "encoding": {"y": {"field": by, "type": "nominal", "sort": None, "axis": axis}, **encoding},
    }
    _draw(rows, spec, alt=alt)


def _draw(rows: "DataFrame", spec: Spec, **options: Any) -> None:
    try:
        st.vega_lite_chart(rows, spec, **options)
    except ImportError as error:
        # pyarrow does not declare which NumPy it needs, so installers pair it with any.
        if "NumPy" not in str(error):
            raise
        text.muted(f"This chart cannot be drawn ({error}): install pyarrow<26, or upgrade NumPy.")


def _tooltip(*names: str) -> list[Spec]:
    share = {"field": "Share", "type": "quantitative", "format": ".0%"}
    return [*({"field": name} for name in (*names, "Reviews")), share]
