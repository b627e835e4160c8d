import clip
from PIL import Image
from torchvision import transforms

assert len(clip.CLEAN) == 4
assert transforms.ToTensor()(Image.new("RGB", (2, 2))).sum() == 0
