"""Kernels for nbval that are forks of one process, so that the libraries are imported only once."""

import os

import nbval.kernel

from ldlab.course.grading.launcher import ForkingProvisioner, Launcher

# Each lesson still imports the parts of ldlab that it needs, and compiles for itself.
LIBRARIES = ["ipywidgets", "matplotlib.pyplot", "optax", "scipy.stats", "sympy"]
INLINE = "module://matplotlib_inline.backend_inline"  # a kernel sets this too late for a fork


def fork_nbvals_kernels(config):
    launcher = Launcher(LIBRARIES)
    config.add_cleanup(launcher.close)

    class Manager(nbval.kernel.KernelManager):
        def start_kernel(self, **options):
            self.provisioner = ForkingProvisioner(kernel_spec=self.kernel_spec, parent=self)
            self.provisioner.launcher = launcher
            super().start_kernel(**options, env=os.environ | {"MPLBACKEND": INLINE})

    nbval.kernel.KernelManager = Manager
