"""Output files of a prediction. `formats` has the table of them; the other modules write them."""
