// The part of the compiled engine that updates beliefs and chooses actions.
