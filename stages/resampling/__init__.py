"""Whether clusters survive resampling: one bootstrap loop serves stability and consensus."""
