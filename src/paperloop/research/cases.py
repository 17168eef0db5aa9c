"""Known cases for testing a model. They are model-written, and the methods in them are made up."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Subject:
    name: str
    question: str
    title: str
    finding: str
    restated: str  # says the same
    twisted: str  # does not


SUBJECTS = [
    Subject(*row)
    for row in [
        (
            "pruning",
            "How does pruning affect the accuracy of image classifiers?",
            "Pruning image classifiers by weight magnitude",
            "Pruning removes 80% of the weights while accuracy stays comparable to that of the full network.",
            "With 80% of its weights pruned, the network is about as accurate as before.",
            "With 80% of its weights pruned, the network is more accurate than the full one.",
        ),
        (
            "label smoothing",
            "Does label smoothing make classifiers better calibrated?",
            "Label smoothing and the calibration of classifiers",
            "Label smoothing lowers the calibration error of classifiers but does not change their accuracy.",
            "Classifiers trained with label smoothing have less calibration error and unchanged accuracy.",
            "Label smoothing lowers both the calibration error and the accuracy of classifiers.",
        ),
        (
            "quantization",
            "How much memory does quantization save in speech models?",
            "Quantization of speech recognition models",
            "Quantization to 8 bits reduces the memory use of speech models by 70% on mobile phones.",
            "On phones, speech models need 70% less memory after 8-bit quantization.",
            "On phones, speech models need 7% less memory after 8-bit quantization.",
        ),
        (
            "gradient clipping",
            "Why does gradient clipping stabilize recurrent networks?",
            "Gradient clipping in recurrent networks",
            "Gradient clipping may prevent the sudden jumps in loss that occur when recurrent networks are trained.",
            "Sudden loss jumps in recurrent networks may be avoided by clipping gradients.",
            "Gradient clipping causes sudden jumps in loss in recurrent networks.",
        ),
        (
            "distillation",
            "Can distillation make translation models faster?",
            "Distillation for fast machine translation",
            "After distillation, the student model translates 4 times faster than its teacher on a single processor.",
            "On one processor, the distilled student is 4 times faster than the teacher.",
            "On one processor, the teacher is 4 times faster than the distilled student.",
        ),
        (
            "data augmentation",
            "When does data augmentation help medical image segmentation?",
            "Data augmentation for segmenting medical images",
            "Data augmentation improves segmentation quality when fewer than 100 labelled scans are available.",
            "With under 100 labelled scans, segmentation benefits from data augmentation.",
            "Data augmentation improves segmentation only when thousands of scans are available.",
        ),
        (
            "early stopping",
            "Does early stopping protect against noisy labels?",
            "Early stopping under noisy labels",
            "Early stopping keeps a network from memorizing wrong labels, because clean examples are learned earlier.",
            "Since clean examples are learned first, stopping early avoids memorizing wrong labels.",
            "Networks learn wrong labels first, so early stopping makes them memorize more.",
        ),
        (
            "ensembling",
            "How does ensembling change the error of weather forecasts?",
            "Ensembling neural weather forecasts",
            "Ensembling five models reduces the error of temperature forecasts by 12% relative to a single model.",
            "An ensemble of five models has 12% less temperature error than one model.",
            "An ensemble of five models has 12% less rainfall error than one model.",
        ),
        (
            "beam search",
            "Does wider beam search give better summaries?",
            "Beam search in abstractive summarization",
            "Beam search with a very wide beam produces shorter summaries that readers rate as worse.",
            "Very wide beams lead to shorter summaries, which readers like less.",
            "Very wide beams lead to longer summaries, which readers prefer.",
        ),
        (
            "curriculum learning",
            "Does curriculum learning speed up training of robots?",
            "Curriculum learning for robot grasping",
            "With curriculum learning, the robot arm learns to grasp objects in 30% fewer training episodes.",
            "A curriculum cuts the episodes that the arm needs to learn grasping by 30%.",
            "A curriculum makes the arm need 30% more episodes to learn grasping.",
        ),
        (
            "caching",
            "How does caching affect the latency of databases?",
            "Caching query results in distributed databases",
            "Caching lowers the latency of read queries, although write queries become slightly slower.",
            "Reads get quicker with caching, while writes slow down a little.",
            "Caching makes both reads and writes quicker.",
        ),
        (
            "class weighting",
            "Does class weighting help to detect rare fraud?",
            "Class weighting for fraud detection",
            "Class weighting raises the recall of fraud detectors from 61% to 78% on card payments.",
            "On card payments, weighting the classes lifts fraud recall from 61% to 78%.",
            "On card payments, weighting the classes drops fraud recall from 78% to 61%.",
        ),
        (
            "subword tokenization",
            "How does subword tokenization handle rare words?",
            "Subword tokenization and rare words",
            "Subword tokenization represents rare words as sequences of frequent pieces, so no word is unknown.",
            "No word is unknown under subword tokenization, which builds rare words from common pieces.",
            "Subword tokenization replaces rare words with an unknown token.",
        ),
        (
            "feature scaling",
            "Does feature scaling matter for nearest-neighbour classifiers?",
            "Feature scaling for nearest-neighbour classifiers",
            "Feature scaling increases the accuracy of nearest-neighbour classifiers when features differ in units.",
            "If features differ in their units, scaling them makes nearest-neighbour classifiers more accurate.",
            "Nearest-neighbour classifiers are unaffected by the scaling of features.",
        ),
        (
            "federated averaging",
            "How much communication does federated averaging need?",
            "Federated averaging with little communication",
            "Federated averaging needs 10 times fewer communication rounds when each client trains for several epochs.",
            "If clients train for several epochs, federated averaging takes 10 times fewer rounds.",
            "Federated averaging needs no communication when clients train for several epochs.",
        ),
        (
            "contrastive pretraining",
            "Does contrastive pretraining help when labels are scarce?",
            "Contrastive pretraining with scarce labels",
            "Contrastive pretraining outperforms training from scratch on satellite images with scarce labels.",
            "When satellite images have few labels, contrastive pretraining beats training from scratch.",
            "When satellite images have few labels, training from scratch beats contrastive pretraining.",
        ),
    ]
]

CODE_TASKS = [
    f"{change} gives a higher accuracy than the default on scikit-learn's {data} data."
    for data in ("digits", "wine", "breast cancer", "iris")
    for change in (
        "Standardizing the features of a nearest-neighbour classifier",
        "Limiting the depth of a decision tree to two",
        "Strong L2 regularization of logistic regression",
        "A linear kernel for a support vector machine",
        "Projecting to two principal components before logistic regression",
        "Using thirty neighbours in a nearest-neighbour classifier",
        "A random forest of two trees",
        "A sigmoid kernel for a support vector machine",
        "Selecting the single best feature before naive Bayes",
        "A perceptron trained for one epoch",
        "Normalizing each sample to unit length before ridge classification",
        "Random splits in a decision tree",
    )
]
