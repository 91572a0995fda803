"""The searches that prove their answers: the cheapest reduct, and all of them."""
