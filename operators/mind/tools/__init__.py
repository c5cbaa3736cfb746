"""The tools that a decision may call, and the stages that offer and run them."""
