"""The peer's input side: ImageFolder, with the thesis's augmentation in NumPy and OpenCV."""

import cv2
import numpy as np
from torchvision import datasets, transforms

cv2.setNumThreads(0)


def one_of_six(picture):
    pixels, random = np.array(picture), np.random.default_rng()
    match random.integers(6):
        case 0:
            draws = random.random(pixels.shape[:2], np.float32)
            pixels[draws < 0.01], pixels[draws > 0.99] = 0, 255
            return pixels
        case 1:
            changed = random.poisson(pixels)
        case 2:
            changed = pixels * (1 + 0.1 * random.standard_normal(pixels.shape, np.float32))
        case 3:
            return cv2.GaussianBlur(pixels, (2 * int(random.integers(1, 6)) + 1,) * 2, 6)
        case 4:
            changed = pixels + random.integers(-40, 41, 3, np.int16) * (random.random(3) < 1 / 3)
        case _:
            factors = (1, *random.uniform(0.6, 1.4, 2), 0)
            hsv = cv2.multiply(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV), factors)
            return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)
    return changed.clip(0, 255).astype(np.uint8)


def image_folder(folder, training):
    steps = [transforms.Resize((224, 224))]
    steps += [transforms.RandomHorizontalFlip(), one_of_six] if training else []
    steps += [transforms.ToTensor(), transforms.Normalize([0.5] * 3, [0.25] * 3)]
    return datasets.ImageFolder(folder, transforms.Compose(steps))
