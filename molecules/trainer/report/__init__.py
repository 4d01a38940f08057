"""How good a model is: its scores, and the page that shows them."""
