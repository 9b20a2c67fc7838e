// The part of the compiled engine for selection, projection and the robust mean.
