"""RGB renderings of a panorama's maps: color maps, previews and top views."""
