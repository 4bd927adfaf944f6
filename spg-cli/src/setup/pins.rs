//! The wheels that hold the pinned compilers, as their makers publish them.

use std::env::consts::{ARCH, OS};

use spg_build::tools::Tool;

use self::Platform::{LinuxArm64, LinuxX64, WindowsX64};
use crate::arguments::KernelLanguage;

/// A compiler and the wheels that it is unpacked from.
pub(super) struct Pin {
    pub(super) tool: Tool,
    /// The folder of each wheel that becomes the compiler's own.
    pub(super) root: &'static str,
    pub(super) wheels: &'static [Wheel],
    /// Where to get it on a platform that has no wheels.
    pub(super) elsewhere: &'static str,
}

pub(super) struct Wheel {
    pub(super) project: &'static str,
    pub(super) version: &'static str,
    sha256: &'static [(Platform, &'static str)],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Platform {
    LinuxX64,
    LinuxArm64,
    WindowsX64,
}

impl Pin {
    pub(super) fn of(language: KernelLanguage) -> Self {
        match language {
            KernelLanguage::Cuda => {
                Self { tool: Tool::Nvcc, root: "nvidia/cu13", wheels: CUDA, elsewhere: "NVIDIA's CUDA toolkit" }
            }
            KernelLanguage::Slang => {
                Self { tool: Tool::Slangc, root: "slangtorch", wheels: SLANG, elsewhere: "a release of shader-slang" }
            }
        }
    }
}

impl Wheel {
    /// The sum of its file for this machine, if there is one.
    pub(super) fn sha256(&self) -> Option<&'static str> {
        let here = match (OS, ARCH) {
            ("linux", "x86_64") => LinuxX64,
            ("linux", "aarch64") => LinuxArm64,
            ("windows", "x86_64") => WindowsX64,
            _ => return None,
        };
        self.sha256.iter().find(|(platform, _)| *platform == here).map(|(_, sum)| *sum)
    }

    /// How the name of its file starts.
    pub(super) fn file_prefix(&self) -> String {
        format!("{}-{}-", self.project.replace('-', "_"), self.version)
    }
}

const CUDA: &[Wheel] = &[
    Wheel {
        project: "nvidia-cuda-nvcc",
        version: "13.0.88",
        sha256: &[
            (LinuxX64, "56fe502eb77625a12f25172caa3cdddb4e4c8ba2c8c17dba44b164761b380f03"),
            (LinuxArm64, "c7ff28f86a24effdc6c034fa15230c549a273e4771b10a7fec14996f8cf3307f"),
            (WindowsX64, "7c3a32c8ca9866addfd784da363ddee2f6874d560027a296f583e86a61f2d543"),
        ],
    },
    Wheel {
        project: "nvidia-cuda-crt",
        version: "13.0.88",
        sha256: &[
            (LinuxX64, "2c8043c7c9e02492716426e9919fc78d2c5b3b2a7a768a88e952676b08aa55a4"),
            (LinuxArm64, "ee2ea2a97073e02ee62bb27841f437332be2c248e3eac013df07997ada39c003"),
            (WindowsX64, "31e02c52916804ca15e31f272a96181d8fadaf40c4c82a77a6f78071a22eccf3"),
        ],
    },
    Wheel {
        project: "nvidia-nvvm",
        version: "13.0.88",
        sha256: &[
            (LinuxX64, "c5f41ffeb6466944a026dfa5317d7d85355c119bbec279205d22f1869d1054e0"),
            (LinuxArm64, "c4376a291d72d22a315d9d2f69bdae8f8cd83a627f75bad395cee49a0fe65dc1"),
            (WindowsX64, "2ef0db7849e476d3b2fc3c09b27bdd79bd7ea8ce58cd9c86553d64ea40844ba0"),
        ],
    },
    Wheel {
        project: "nvidia-cuda-runtime",
        version: "13.0.96",
        sha256: &[
            (LinuxX64, "7f82250d7782aa23b6cfe765ecc7db554bd3c2870c43f3d1821f1d18aebf0548"),
            (LinuxArm64, "ef9bcbe90493a2b9d810e43d249adb3d02e98dd30200d86607d8d02687c43f55"),
            (WindowsX64, "f79298c8a098cec150a597c8eba58ecdab96e3bdc4b9bc4f9983635031740492"),
        ],
    },
    Wheel {
        project: "nvidia-cuda-cccl",
        version: "13.0.85",
        sha256: &[
            (LinuxX64, "e0da7ad981f3a8aff08241b5bfc1af868742a63e2762f53a5171c492ef242649"),
            (LinuxArm64, "6f0203e29fed809ee2b7fe9b1344df66ecab990c37d6a2e0e189b26d6c97ed7c"),
            (WindowsX64, "e160c6f031687b913fbe6e82e43f1788c3dd2a2a6378d3a8b15a31934b3ab285"),
        ],
    },
];

/// Its headers hold all of cuRAND that kernels use.
pub(super) const CURAND: Wheel = Wheel {
    project: "nvidia-curand",
    version: "10.4.0.35",
    sha256: &[
        (LinuxX64, "1aee33a5da6e1db083fe2b90082def8915f30f3248d5896bcec36a579d941bfc"),
        (LinuxArm64, "133df5a7509c3e292aaa2b477afd0194f06ce4ea24d714d616ff36439cee349a"),
        (WindowsX64, "65b1710aa6961d326b411e314b374290904c5ddf41dc3f766ebc3f1d7d4ca69f"),
    ],
};

/// For the Python package, on a machine that has no libclang.
pub(super) const LIBCLANG: Wheel = Wheel {
    project: "libclang",
    version: "18.1.1",
    sha256: &[
        (LinuxX64, "c533091d8a3bbf7460a00cb6c1a71da93bffe148f172c7d03b1c31fbf8aa2a0b"),
        (LinuxArm64, "54dda940a4a0491a9d1532bf071ea3ef26e6dbaf03b5000ed94dd7174e8f9592"),
    ],
};

const SLANG: &[Wheel] = &[Wheel {
    project: "slangtorch",
    version: "1.3.22",
    sha256: &[
        (LinuxX64, "7755f2f53509ebbd65839dcd8a104e7105aeaf3e3600aea9385c2bec9beb2eaa"),
        (LinuxArm64, "f4cc30da8231cdb2dd960642f1e9df512c287873eb49120074af0e49f7fc3586"),
        (WindowsX64, "377891b2ed697b3a2bc4af53c7f2ae5b580a80251f6f672b461481137f47dff5"),
    ],
}];
