// The part of the compiled engine that fits regressions.
