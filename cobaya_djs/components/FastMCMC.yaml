# The options are those of mcmc, with these defaults for quick steps.
# Write the chain this often, so that little is lost if the run is killed.
output_every: 5s
# Check convergence and refit the proposals after this many accepted steps per parameter.
learn_every: 100d
