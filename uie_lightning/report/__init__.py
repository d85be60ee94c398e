"""Tables, charts and one self-contained HTML page, made from run folders and scored folders."""
