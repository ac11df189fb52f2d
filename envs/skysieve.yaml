# The jobs' libraries, as in pyproject.toml. Snakemake lends a job its own package and skysieve's.
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - astropy-base>=7.0
  - astropy-healpix>=1.0
  - contourpy>=1.2
  - cycler>=0.12
  - fonttools>=4.22
  - h5py>=3.11
  - jinja2>=3.1
  - matplotlib-base>=3.9
  - numpy>=2.0
  - pandas>=2.2
  - pillow>=10.0
  - pyarrow>=17
  - pydantic>=2.10
  - pydantic-core>=2.27
  - pyvo>=1.7
  - pyyaml>=6.0
  - requests>=2.32
  - scikit-learn>=1.5
  - scipy>=1.14
  - tenacity>=9.0
  - threadpoolctl>=3.5
  - pip
  - pip:
      - gala>=1.11
