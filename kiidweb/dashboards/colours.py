"""Colours for charts and files, which cannot read the stylesheet's tokens."""

from kiidweb.dashboards.selectors.deciders import DECIDERS

SCORE_COLOURS = {"Right": "#3fa372", "Near miss": "#eeb23c", "Far error": "#d23f4f"}
TONE_COLOURS = {"success": "#17703f", "warning": "#8a5700", "error": "#b42332"}
DECIDER_COLOURS = dict(zip(DECIDERS, ("#a3adbd", "#3b7dd8", "#8e63ce", "#17a2b8"), strict=True))
"""No decider is green, amber or red, since those colours mean right, near miss and far error."""
