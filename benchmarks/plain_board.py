"""The baseline app: the Recommend page's pictures with st.image and buttons."""

import streamlit as st

import garmrec
from garmrec.ui import gallery

st.set_page_config(layout="wide")
recommender = garmrec.load(st.query_params["catalog"])
catalog = recommender.catalog
tops = gallery.order(catalog, "top")[:20]
top = st.session_state.setdefault("top", tops[0])
answer = recommender.recommend(catalog.ids[top])
left, right = st.columns([1, 4])
left.image(catalog.thumbnail(top))
for number, row in enumerate(tops):
    if number % 4 == 0:
        cells = left.columns(4)
    cells[number % 4].image(catalog.thumbnail(row))
    cells[number % 4].button(
        "Pick", key=f"pick{number}", on_click=st.session_state.__setitem__, args=("top", row)
    )
stages = zip(
    answer.outfits, answer.ranked, answer.nearest, recommender.sketches(answer), strict=True
)
for column, (outfit, ranked, nearest, sketch) in zip(right.columns(10), stages, strict=True):
    for row in outfit.rows.values():
        column.image(catalog.thumbnail(row))
    column.button(f"{outfit.score:.1f}", key=f"outfit{nearest.row}")
    for bottom in (ranked, nearest):
        column.image(catalog.thumbnail(bottom.row), caption=str(bottom.rank))
    column.image(sketch)
right.header(catalog.ids[top])
