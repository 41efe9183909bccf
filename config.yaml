# The thesis's settings come first. Each study under `studies` lists what it changes, and
# `--config KEY=VALUE` wins over both. docs/configuration.md describes every key.

study: thesis # what a bare `snakemake` and the numbered targets build
publish: replication # what `snakemake publish` copies

about: at the thesis's scale
numbered: true
archives: null # a folder with local copies of the archives
device: cuda
checkpoint_seconds: 120
points_per_job: 4

data_seed: 0
seeds: [0, 1, 2]
size: 64
split: {train: 0.7, validation: 0.1, test: 0.2}
augment: {variants: 4, flip: 0.5, angles: [60, 90, 180, 270, 360], noise_variance: 0.01}
solver: {steps: 100, mu: 0.2, dt: 0.5, lambda1: 1, lambda2: 1, start: checkerboard, square: 4}

datasets:
  wsd: {}
  bsd: {}
  cifar10: {images: 2000}
  cifar100: {images: 2000}
  nuclei: {sequences: false} # not one of the thesis's

width: 4096
training:
  epochs: 500
  patience: 110 # longer than one step of the rate, so that a lower rate is always tried
  batch: 32
  batches_per_epoch: null
  bptt: 10
  optimiser: sgd
  learning_rate: 0.1
  momentum: 0.9
  weight_decay: 0.0001
  schedule: steps
  clip: null
  norm_batches: null
  closed_loop: 0
  augmented: true
  share: 1
  validation_images: null
decodings: [threshold, sample, "accumulate:0.65"]

models:
  cesn:
    search:
      grid:
        sparsity: [0.2, 0.4, 0.6, 0.8]
        leak: [0.0078125, 0.078125, 0.78125, 1]
        radius: [0.09, 0.9, 1]
        input_scaling: [0.5, 1]
  crnn: {}
  clstm: {}
  cgru: {}
  cnn3d: {}
  cgru_spatial: {kind: cgru, options: {head: spatial}}
  cesn_spatial: {kind: cesn, options: {head: spatial}}
  cgru_closed_loop: # on whole sequences, half of them its own roll-outs, as rls is trained
    kind: cgru
    training: {sampling: sequences, closed_loop: 0.5, norm_batches: 100}
  esn:
    options: {input_scaling: 0.05, leak_inside: false}
    training: {epochs: 1, augmented: false}
    search: {grid: {ridge: [10, 30, 100]}}
  lsm:
    training: {epochs: 1, augmented: false}
    search: {grid: {ridge: [3, 10, 30]}}
  evolino:
    training: {epochs: 20, batches_per_epoch: 11, augmented: false}
  local_esn:
    training: &fitted {epochs: 4, batches_per_epoch: 4, augmented: false}
  local_esn_data:
    kind: local_esn
    options: {informed: false}
    training: *fitted
  convgru:
    training:
      <<: &small # these two are not the thesis's, and learn best from many small updates
        epochs: 20
        patience: null
        batch: 1
        batches_per_epoch: 200
        bptt: 10
        optimiser: soap
        learning_rate: 0.004
        schedule: cosine
        clip: 0.03
        augmented: false
      closed_loop: 0.2
  rls:
    options: {hold_polarity: true}
    training: {<<: *small, batch: 2, closed_loop: 0.5, bptt: 20, learning_rate: 0.0035, clip: 0.04}

sweep: # Figure 27
  dataset: wsd
  model: cesn
  around: {radius: 0.9, sparsity: 0.8, leak: 0.01}
  factors:
    units: [512, 1024, 2048, 4096]
    sparsity: [0.2, 0.4, 0.6, 0.8, 0.95]
    leak: [0.01, 0.1, 0.2, 0.4, 0.7, 1]
    radius: [0.1, 0.5, 0.9, 1, 1.5, 3]
  training: {sampling: sequences, norm_batches: 100} # short windows would handicap slow leaks

topologies:
  dataset: wsd
  model: cesn
  factors:
    topology: [random, small_world, scale_free, mixed]
    levels: [null, 2, 4, 16]

ablations:
  dataset: bsd
  model: cgru
  variants:
    weight_decay: # as printed
      training: {optimiser: sgd, learning_rate: 0.1, schedule: steps, clip: null, weight_decay: 0.1}
    no_memory: {memory: false}
    tenth_of_images: {training: {share: 0.1, equal_passes: true}}
    third_of_images: {training: {share: 0.33, equal_passes: true}}
    signed_distance: {options: {mask_input: signed_distance}}

reservoir_ablations:
  dataset: bsd
  model: local_esn
  variants:
    no_memory: {options: {min_leak: 1}}
    no_coupling: {options: {coupling: 0}}
    no_region_terms: {options: {informed: false, pooling: false}}
    one_readout: {options: {readouts: 1, closed_loop: 1}}
    random_mixing: {options: {mixing: 0.5}}

transfer:
  dataset: bsd
  models: [local_esn, local_esn_data, convgru, rls]
  images: 400
  sizes: {128: 100, 256: 100}
  unseen: [cifar10, cifar100]

fitting: # on each dataset that has people's masks; see docs/fit.md
  models: [fitted_esn, fitted_rls, otsu, solver, forest, unet, fit]
  labelled: [5, 20, all]
  seconds: 90

as_coded: # the experiment in the thesis's code; see docs/thesis-and-code.md
  split: {train: 0.8, validation: 0.1, test: 0.1, order: file}
  augment: {variants: 8, flip: 0.5, rotate: 0.5, noise_variance: 0, after_solver: true}
  solver: {steps: 100, mu: 0.1, dt: 0.5, lambda1: 1, lambda2: 1, start: lattice, scheme: explicit, own_size: true}
  training:
    target_frame: 80
    input_frames: 79
    loss: absolute_error
    epochs: 500
    patience: null
    batch: 32
    batches_per_epoch: null
    optimiser: sgd
    learning_rate: 0.1
    weight_decay: 0
    schedule: steps
    clip: null
    norm_batches: null
    validation_images: null
  models:
    cesn:
      kind: coded_cesn
      options: {leak: 0.0078125, sparsity: 0.7, radius: 0.9, leak_inside: false}
      training: {learning_rate: 0.9, schedule: constant}
    crnn: {kind: coded_crnn}
    clstm: {kind: coded_clstm}
    cgru: {kind: coded_cgru}
    cnn3d: {kind: coded_cnn3d}
  sweep: # Figure 27. The ends of each range are the code's.
    dataset: wsd
    model: cesn
    repeats: 3
    factors:
      units: [16, 32, 64, 128, 256, 512, 1024, 2048, 4096]
      sparsity: [0, 0.2, 0.4, 0.7, 0.9, 1]
      leak: [0.0009, 0.0078125, 0.03, 0.1, 0.4, 0.7, 1]
      radius: [0.0001, 0.01, 0.1, 0.5, 0.9, 1, 2, 5]
  printed_reservoirs: # Tables 2, 4, 6 and 8
    model: cesn
    options:
      wsd: {units: 4096, leak: 0.0713, sparsity: 0.8, radius: 1, input_scaling: 1}
      bsd: {units: 4096, leak: 0.0713, sparsity: 0.8, radius: 0.9, input_scaling: 0.5}
      cifar10: {units: 4096, leak: 0.713, sparsity: 0.2, radius: 0.9, input_scaling: 1}
      cifar100: {units: 4096, leak: 0.0713, sparsity: 0.4, radius: 0.9, input_scaling: 1}

resources: # the nth attempt asks for n times the memory and the minutes
  prepare_images: {mem_mb: 3000, runtime: 20, threads: 1}
  solve_sequences: {mem_mb: 3000, runtime: 20, threads: 2}
  try_points: {mem_mb: 12000, runtime: 120, threads: 2}
  train_model: {mem_mb: 12000, runtime: 120, threads: 2}
  evaluate_model: {mem_mb: 8000, runtime: 20, threads: 2}
  score_baselines: {mem_mb: 3000, runtime: 20, threads: 1}
  trace_layers: {mem_mb: 4000, runtime: 10, threads: 2}
  fit_segmenter: {mem_mb: 6000, runtime: 20, threads: 1}

studies:
  thesis: {}

  laptop:
    about: reduced in width, updates, search, seeds and sample sizes
    device: cpu
    checkpoint_seconds: 30
    points_per_job: 8
    seeds: [0]
    datasets: {cifar10: {images: 500}, cifar100: {images: 500}} # as many as BSD
    width: 256
    training:
      epochs: 6
      patience: null
      batch: 8
      batches_per_epoch: 30
      bptt: 5
      optimiser: adamw
      learning_rate: 0.002
      schedule: cosine
      clip: 1
      norm_batches: 90
      validation_images: 40
    models:
      cesn:
        options: &no_dropout {dropout: 0} # so short a training never overfits
        search:
          grid: {sparsity: [0.8], leak: [0.078125, 0.78125], radius: [0.09, 0.9]}
          training: {epochs: 1, batches_per_epoch: 20}
      crnn: {options: *no_dropout}
      clstm: {options: *no_dropout}
      cgru: {options: *no_dropout}
      cnn3d: {options: *no_dropout}
      cgru_spatial: &spatial {options: *no_dropout, training: {epochs: 3, norm_batches: 45}}
      cesn_spatial: *spatial
      cgru_closed_loop:
        options: *no_dropout
        training: {epochs: 4, batches_per_epoch: 24, learning_rate: 0.0007, norm_batches: 24}
      esn: {training: {batches_per_epoch: 17}}
      lsm: {training: {batches_per_epoch: 44}, search: null}
      evolino: {training: {epochs: 2, batches_per_epoch: 44}}
      local_esn: {training: &fitted_once {epochs: 1, batch: 32, batches_per_epoch: 8}}
      local_esn_data: {training: *fitted_once}
      convgru: {training: {epochs: 4, batches_per_epoch: 75, validation_images: 20}}
      rls:
        threads: 2
        training: {epochs: 4, batches_per_epoch: 90, validation_images: 20}
    sweep:
      factors:
        units: [64, 256, 1024]
        sparsity: [0.2, 0.8, 0.95]
        leak: [0.01, 0.1, 0.4, 1]
        radius: [0.1, 0.9, 1.5, 3]
      training: {epochs: 1, batches_per_epoch: 36, norm_batches: 24, validation_images: 4}
    topologies: {training: {epochs: 1, batches_per_epoch: 30, validation_images: 4}}
    transfer: {images: 40, sizes: {128: 20, 256: 8}}
    fitting: {labelled: [5, 20]}
    as_coded:
      width: 512
      # An epoch is one pass over WSD, and the same number of updates on the larger datasets.
      training: {input_frames: 2, epochs: 200, batches_per_epoch: 5, validation_images: 20}
      models:
        cesn: {training: {epochs: 140}}
        cnn3d: {options: {frames: 7}}
      sweep:
        factors:
          units: [16, 128, 512]
          sparsity: [0, 0.7, 1]
          leak: [0.0009, 0.0078125, 0.4, 1]
          radius: [0.0001, 0.9, 5]
        training: {epochs: 30}
      printed_reservoirs: {training: {epochs: 1, batches_per_epoch: 5}}
    resources:
      solve_sequences: {threads: 1}
      try_points: {mem_mb: 4000, runtime: 30, threads: 1}
      train_model: {mem_mb: 4000, runtime: 30, threads: 1}
      evaluate_model: {mem_mb: 4000, threads: 1}
      trace_layers: {mem_mb: 2000, threads: 1}

  replication: # the published study
    extends: laptop
    about: reduced in width, updates and search
    seeds: [0, 1, 2]
    datasets:
      cifar10: {images: 2000}
      cifar100: {images: 2000}
      horses: {folder: data/horses/images, masks: data/horses/masks, sequences: false}
    models:
      rls: {threads: 1} # slower for one job, but quicker for the study

  demo:
    extends: laptop
    about: a miniature that shows the workflow, not the thesis's results
    numbered: false
    datasets: {wsd: null, bsd: null, cifar10: null, cifar100: null, nuclei: null, samples: {images: 57}}
    fitting: {labelled: [5, all], seconds: 6}
    training: {epochs: 3, bptt: 4, batches_per_epoch: 5, norm_batches: 8, validation_images: 6}
    models:
      cesn:
        search:
          grid: {radius: [0.9], input_scaling: [0.5]}
          training: {batches_per_epoch: 2}
      cgru_spatial: &glimpse {training: {epochs: 1, batches_per_epoch: 3, norm_batches: 2}}
      cesn_spatial: *glimpse
      cgru_closed_loop: {training: {epochs: 1, batches_per_epoch: 4, learning_rate: 0.002, norm_batches: 1}}
      esn: {options: {units: 64}, training: {batches_per_epoch: 5}, search: null}
      lsm: {training: {batches_per_epoch: 5}}
      evolino:
        options: {generations: 2}
        training: {epochs: 1, batches_per_epoch: 10, augmented: true}
      local_esn: &light
        options: {units: 18, features: 64, phases: 2, phase_steps: 50}
        training: {batches_per_epoch: 1}
      local_esn_data: *light
      convgru:
        options: {channels: 5}
        training: &brief
          {epochs: 2, batch: 1, bptt: 10, batches_per_epoch: 15, learning_rate: 0.01, clip: 0.1, closed_loop: 0.34, validation_images: 6}
      rls:
        options: {width: 16, hidden_curvature: false}
        threads: 1
        training: *brief
    sweep:
      dataset: samples
      factors: {units: [32, 64], sparsity: [0.2, 0.8], leak: [0.01, 0.4, 1], radius: [0.9, 3]}
      training: {batches_per_epoch: 2, norm_batches: 1}
    topologies: {dataset: samples, factors: {levels: [null, 4]}, training: {batches_per_epoch: 2}}
    reservoir_ablations: {dataset: samples}
    transfer: {dataset: samples, models: [local_esn], images: 5, sizes: {128: 5, 256: null}}
    as_coded:
      width: 256
      training: {epochs: 40, batch: 8, batches_per_epoch: null, schedule: constant}
      models:
        cesn: {options: &quick {norm_momentum: 0.1}, training: {epochs: 25}}
        crnn: {options: *quick}
        clstm: {options: *quick}
        cgru: {options: *quick}
        cnn3d: {options: *quick}
      sweep:
        dataset: samples
        factors: {units: [16, 256], sparsity: [0.7, 1], leak: [0.0078125, 1], radius: [0.9, 5]}
        training: {epochs: 3}
      printed_reservoirs: null
    ablations: {dataset: samples, variants: {third_of_images: null}}

  rehearsal: # every job of `thesis`, to try a cluster before spending GPU hours on it
    about: a rehearsal with tiny budgets, whose scores mean nothing
    numbered: false
    datasets:
      {wsd: {images: 10}, bsd: {images: 20}, cifar10: {images: 10}, cifar100: {images: 10}, nuclei: {images: 30}}
    fitting: {seconds: 1}
    width: 32
    training: &token {epochs: 1, batch: 1, batches_per_epoch: 1, bptt: 50, validation_images: 1}
    models:
      evolino: {options: {cells: 8, generations: 1, offspring: 1}, training: *token}
      local_esn: &narrow {options: {units: 18, features: 32, phases: 2, phase_steps: 50}, training: *token}
      local_esn_data: *narrow
      convgru: {options: {channels: 4, width: 4}, training: *token}
      rls: {options: {channels: 4, width: 4}, training: *token}
    sweep: {factors: {units: [16, 24, 32, 64]}}
    transfer: {images: 2, sizes: {128: 1, 256: 1}}
    as_coded:
      training: {epochs: 1, batch: 2, batches_per_epoch: 1, input_frames: 7, validation_images: 1}
      models:
        cesn: {options: {frames: 7}}
        cnn3d: {options: {frames: 7}}
      sweep: {factors: {units: [12, 16, 20, 24, 32, 40, 48, 56, 64]}}
      printed_reservoirs:
        options: {wsd: &few {units: 32}, bsd: *few, cifar10: *few, cifar100: *few}
    resources: # memory as in `thesis`, so that a limit on it shows now
      try_points: {runtime: 10}
      train_model: {runtime: 10}
      evaluate_model: {runtime: 10}
