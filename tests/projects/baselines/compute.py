import agents

assert agents.train().num_timesteps == 64
