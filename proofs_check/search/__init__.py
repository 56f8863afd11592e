"""The search for counterexamples. It only proposes instances; the kernel decides each one."""
