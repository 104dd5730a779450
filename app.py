"""streamlit run app.py"""

import streamlit as st

from garmrec.ui import server
from garmrec.ui.navigation import main

app = st.App(main, middleware=server.middleware(), lifespan=server.lifespan)
