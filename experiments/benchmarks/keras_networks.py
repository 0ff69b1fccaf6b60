"""The two networks and their explanations as a user writes them with Keras and shap."""

import math

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from sklearn.model_selection import train_test_split


def cnn1d(n_features, n_classes, dropout=0.2):
    x = inputs = keras.Input((n_features, 1))
    for filters in (32, 64):
        x = layers.Conv1D(filters, 2, padding="same", activation="relu")(x)
        x = layers.MaxPooling1D(2)(x)
    x = layers.Dense(64, activation="relu")(layers.GlobalAveragePooling1D()(x))
    return compiled(inputs, layers.Dropout(dropout)(x), n_classes)


def cnn2d(n_features, n_classes):
    side = math.ceil(math.sqrt(n_features))
    x = inputs = keras.Input((side, side, 1))
    for filters in (16, 32) if side > 3 else (16,):
        x = layers.Conv2D(filters, 3, padding="same", activation="relu")(x)
        x = layers.MaxPooling2D(2)(x)
    x = layers.Dense(64, activation="relu")(layers.GlobalAveragePooling2D()(x))
    return compiled(inputs, x, n_classes)


def compiled(inputs, hidden, n_classes):
    model = keras.Model(inputs, layers.Dense(n_classes, activation="softmax")(hidden))
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    return model


def fitted(model, X, y, epochs=200):
    X, X_held, y, y_held = train_test_split(
        shaped(model, X), y, test_size=0.3, stratify=y, random_state=0
    )
    model.fit(X, y, batch_size=32, epochs=epochs, validation_data=(X_held, y_held), verbose=0)
    return model


def shaped(model, X):
    """Rows as the model's input, padded with zeros."""
    shape = model.input_shape[1:]
    padded = np.pad(X, ((0, 0), (0, math.prod(shape) - X.shape[1])))
    return padded.reshape(-1, *shape).astype(np.float32)


def shap_values(model, background, X, **options):
    """(rows, features, classes)"""
    import shap

    explainer = shap.GradientExplainer(model, shaped(model, background))
    return explainer.shap_values(shaped(model, X), **options)[:, :, 0]


def grad_cam(model, X, y):
    """(rows, features), for each row's own class against the others."""
    last = [layer for layer in model.layers if isinstance(layer, layers.Conv2D)][-1]
    inner, head = keras.Model(model.input, [last.output, model.layers[-2].output]), model.layers[-1]
    own = tf.one_hot(y, head.units)
    with tf.GradientTape() as tape:
        cells, hidden = inner(tf.constant(shaped(model, X)))
        score = (hidden @ head.kernel) * (own - (1 - own) / (head.units - 1))
    strengths = tf.reduce_mean(tape.gradient(score, cells), axis=(1, 2), keepdims=True)
    heat = tf.nn.relu(tf.reduce_sum(strengths * cells, axis=-1, keepdims=True))
    return (
        tf.image.resize(heat, model.input_shape[1:3]).numpy().reshape(len(X), -1)[:, : X.shape[1]]
    )
