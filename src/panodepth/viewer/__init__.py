"""The web page that `panodepth view` serves."""
