# Written by `make pins` from pyproject.toml.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - filelock==4.7.0
      - imagecodecs==2026.3.6
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - networkx==3.6.1
      - numba==0.68.1
      - numpy==2.4.6
      - pandas==3.1.2
      - pillow==13.0.0
      - pydantic==2.14.4
      - requests==2.34.2
      - rocrate==0.16.0
      - ruamel.yaml==0.19.1
      - safetensors==0.8.0
      - scikit-image==0.26.0
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - tifffile==2026.3.3
      - torch==2.13.0
      - tqdm==4.70.2
      - typer==0.35.0
      - typst==0.15.2
      - zarr==3.1.6
