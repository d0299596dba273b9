"""How a profile plays: its recall-state graph, its values, and the class S(pi)."""
