"""The app's pages: the only place that imports Streamlit."""
