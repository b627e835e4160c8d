from stable_baselines3 import PPO


def train():
    return PPO("MlpPolicy", "CartPole-v1", n_steps=64, device="cpu").learn(64)
