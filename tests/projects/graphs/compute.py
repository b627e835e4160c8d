import networkx
import torch
from torch_geometric.nn import GCNConv
from torch_geometric.utils import from_networkx

edges = from_networkx(networkx.path_graph(3)).edge_index
assert GCNConv(2, 4)(torch.ones(3, 2), edges).detach().numpy().shape == (3, 4)
