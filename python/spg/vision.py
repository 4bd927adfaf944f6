"""Camera and lidar nodes, on arrays that are shaped as OpenCV's.

Each function takes NumPy's, torch's, CuPy's or spg's arrays, and gives `spg.Array`s. It also takes `device`, and
`slang_on="cuda"` or `"vulkan"`; otherwise it runs on the API that has its `spg.Array`s, or else on CUDA.
"""

from spg import _native, _nodes

_all = _native.vision_nodes()
_functions = {node.name: _nodes.function(node, __name__) for node in _all}
_results = {made.__name__: made for node in _all for made in _nodes.named_tuples(node, __name__)}
globals().update(_functions | _results)
__all__ = list(_functions)
