"""The board and the charts, without Streamlit."""
