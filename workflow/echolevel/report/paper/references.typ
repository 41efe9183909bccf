#import "style.typ": results

#set text(size: 9pt)
#set par(hanging-indent: 1em, spacing: 0.7em, justify: false)

#results.thesis. Its code is in the repository `LeparaLaMapara/ESNIterativeSegmentation`, and its author's follow-up in `LeparaLaMapara/esn-levelset-study`.

S. Alpert, M. Galun, R. Basri and A. Brandt, "Image Segmentation by Probabilistic Bottom-Up Aggregation and Cue Integration", CVPR, 2007 (WSD).

P. Arbelaez, M. Maire, C. Fowlkes and J. Malik, "Contour Detection and Hierarchical Image Segmentation", IEEE TPAMI, 2011 (BSD).

E. Borenstein and S. Ullman, "Class-Specific, Top-Down Segmentation", ECCV, 2002 (horses).

J. Caicedo and others, "Nucleus segmentation across imaging experiments: the 2018 Data Science Bowl", Nature Methods, 2019 (nuclei).

T. Chan and L. Vese, "Active Contours Without Edges", IEEE Transactions on Image Processing, 2001.

A. Krizhevsky, "Learning Multiple Layers of Features from Tiny Images", technical report, 2009 (CIFAR).

N. Le and others, "Reformulating Level Sets as Deep Recurrent Neural Network Approach to Semantic Segmentation", IEEE Transactions on Image Processing, 2018.
