"""The terms that an outfit's score adds to the FHN's, and the weights between them."""
