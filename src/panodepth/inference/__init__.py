"""The prediction pipeline. Start at `model.Model.predict`."""
