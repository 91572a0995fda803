"""Where work runs: kernels, threads, Dask workers and writes."""
