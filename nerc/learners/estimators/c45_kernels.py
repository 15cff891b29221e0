"""The passes that C4.5 makes over cases. ``codes`` has shape (features, cases), and -1 where missing."""

import numpy as np

from nerc.arrays import Array
from nerc.kernels import kernel

EPSILON = 0.001
_XLOGX = np.arange(64) * np.log2(np.arange(64).clip(1))  # most counts are small and whole


@kernel()
def _xlogx(x: float) -> float:
    if x < len(_XLOGX) and x == int(x):
        return _XLOGX[int(x)]
    return x * np.log2(x) if x > 1e-12 else 0.0


@kernel()
def _information(counts: Array) -> tuple[float, float]:
    """The total weight, and that weight times the entropy of the counts."""
    total = terms = 0.0
    for count in counts:
        total += count
        terms += _xlogx(count)
    return total, _xlogx(total) - terms


@kernel()
def _tabulate(column: Array, y: Array, rows: Array, weights: Array, table: Array, met: Array) -> int:
    """Add each known case to ``table[code + 1, class]``, list the codes met, and return their number.

    The table's last column marks those codes. Work follows the cases, however many values there are.
    """
    n = 0
    last = np.uint64(table.shape[1] - 1)
    for i in range(np.uint64(len(rows))):
        line = np.uint32(column[np.uint32(rows[i])] + 1)
        if line:
            if table[line, last] == 0:
                table[line, last], met[n] = 1, line - 1
                n += 1
            table[line, np.uint32(y[i])] += weights[i]
    return n


@kernel()
def _clear(table: Array, met: Array) -> None:
    for k in range(table.shape[1]):
        table[0, k] = 0
        for code in met:
            table[code + 1, k] = 0


@kernel()
def _best_cut(table: Array, met: Array, known: Array, least: float) -> tuple[float, float, int, int]:
    """The best cut of sorted codes: the information left, the weight below it, its place, the cuts tried."""
    below, above = np.zeros(len(known)), known.copy()
    best, weight, place, tries = np.inf, 0.0, -1, 0
    for i in range(len(met) - 1):
        for k in range(len(known)):
            below[k] += table[met[i] + 1, k]
            above[k] -= table[met[i] + 1, k]
        (low, low_bits), (high, high_bits) = _information(below), _information(above)
        if min(low, high) >= least - 1e-9:
            tries += 1
            if low_bits + high_bits < best - 1e-9:
                best, weight, place = low_bits + high_bits, low, i
    return best, weight, place, tries


@kernel()
def measure(
    codes: Array,
    classes: Array,
    rows: Array,
    weights: Array,
    numeric: Array,
    min_cases: float,
    table: Array,
    spent: Array,
) -> Array:
    """Per feature: the gain (NaN if it is no candidate), split information, and the codes around its cut.

    ``table`` is zeroed scratch space of shape (most values + 1, classes + 1), and is left zeroed.
    ``spent`` marks the features that cannot split these cases, nor so any part of them. It is updated.
    """
    n_classes = table.shape[1] - 1
    result, known = np.zeros((4, len(codes))), np.zeros(n_classes)
    met = np.empty(len(rows), np.int32)
    y = np.empty(len(rows), np.int32)
    total = 0.0
    for i in range(len(rows)):
        y[i] = classes[rows[i]]
        total += weights[i]
    for j in range(len(codes)):
        if spent[j]:
            result[0, j] = np.nan
            continue
        values = met[: _tabulate(codes[j], y, rows, weights, table, met)]
        known[:] = 0
        left = branches = 0.0
        sizeable = 0
        for code in values:
            weight, bits = _information(table[code + 1, :n_classes])
            left += bits
            branches += _xlogx(weight)
            sizeable += weight >= min_cases - 1e-9
            for k in range(n_classes):
                known[k] += table[code + 1, k]
        known_weight, before = _information(known)
        candidate = sizeable >= 2
        spent[j] = len(values) < 2 if numeric[j] else not candidate
        if numeric[j]:
            values.sort()
            least = max(min_cases, min(0.1 * known_weight / n_classes, 25.0))
            left, weight, place, tries = _best_cut(table, values, known, least)
            left += np.log2(max(tries, 1))
            candidate = left < before
            if candidate:
                branches = _xlogx(weight) + _xlogx(known_weight - weight)
                result[2, j], result[3, j] = values[place], values[place + 1]
        result[0, j] = (before - left) / total if candidate else np.nan
        result[1, j] = (_xlogx(total) - branches - _xlogx(total - known_weight)) / total
        _clear(table, values)
    return result


@kernel()
def best_feature(measures: Array, averaged: Array) -> int:
    """The first feature with the best gain ratio, among those with at least the average gain; or -1."""
    gain, information, total, count = measures[0], measures[1], 0.0, 0
    for j in range(len(gain)):
        if averaged[j] and gain[j] > -EPSILON:
            total, count = total + gain[j], count + 1
    best, ratio = -1, -np.inf
    for j in range(len(gain) if count else 0):
        eligible = gain[j] >= total / count - EPSILON and information[j] > EPSILON
        if eligible and gain[j] / information[j] > ratio + 1e-12:
            best, ratio = j, gain[j] / information[j]
    return best


@kernel()
def leaf_errors(counts: Array, least: float) -> tuple[Array, Array]:
    """The errors of a leaf with each row of class weights, and the rows impure and heavy enough to split."""
    errors, splittable = np.zeros(len(counts)), np.zeros(len(counts), np.bool_)
    for b in range(len(counts)):
        n = most = 0.0
        for count in counts[b]:
            n, most = n + count, max(most, count)
        errors[b], splittable[b] = n - most, n - most > EPSILON and n >= least - 1e-9
    return errors, np.flatnonzero(splittable)


@kernel()
def branch_cases(
    rows: Array, weights: Array, edges: Array, shares: Array, branch: int
) -> tuple[Array, Array]:
    """The rows and weights of one branch of a ``partition``: its own cases, then its share of the unknown."""
    low, known = edges[branch], edges[branch + 1] - edges[branch]
    size = known + len(rows) - edges[-1]
    new_rows, new_weights = np.empty(size, np.int32), np.empty(size)
    for i in range(size):
        at = low + i if i < known else edges[-1] + i - known
        new_rows[i], new_weights[i] = rows[at], weights[at] * (1.0 if i < known else shares[branch])
    return new_rows, new_weights


@kernel()
def partition(
    column: Array, cut: int, classes: Array, rows: Array, weights: Array, table: Array
) -> tuple[Array, Array, Array, Array, Array, Array]:
    """Group cases by their code, or by being above ``cut`` if that is not negative.

    Returns
    -------
    values, shares, counts : ndarray
        For each branch that is not empty: its code, its share of the known weight, and its class weights,
        which include that share of the unknown cases.
    rows, weights, edges : ndarray
        The cases regrouped. Branch b has those from ``edges[b]`` to ``edges[b + 1]``; the unknown come last.
    """
    n, n_classes = len(rows), table.shape[1] - 1
    lines, met, found = np.empty(n, np.uint32), np.empty(len(table), np.int32), 0
    for i in range(np.uint64(n)):
        row = np.uint32(rows[i])
        code = column[row] if cut < 0 or column[row] < 0 else int(column[row] > cut)
        line = lines[i] = np.uint32(code + 1)
        if code >= 0 and table[line, np.uint64(n_classes)] == 0:
            met[found] = code
            found += 1
        table[line, np.uint32(classes[row])] += weights[i]
        table[line, np.uint64(n_classes)] += 1
    values = met[:found]
    values.sort()
    shares, counts = np.zeros(len(values)), np.zeros((len(values), n_classes))
    edges = np.empty(len(values) + 1, np.int32)
    known, start = 0.0, 0
    for b, code in enumerate(values):
        for k in range(n_classes):
            shares[b] += table[code + 1, k]
        known += shares[b]
        edges[b] = start
        start += int(table[code + 1, n_classes])
        table[code + 1, n_classes] = edges[b]  # from here on, where the branch's next case goes
    edges[-1] = table[0, n_classes] = start
    for b, code in enumerate(values):
        shares[b] /= known
        for k in range(n_classes):
            counts[b, k] = table[code + 1, k] + shares[b] * table[0, k]
    new_rows, new_weights = np.empty(n, np.int32), np.empty(n)
    for i in range(np.uint64(n)):
        place = np.uint32(table[lines[i], np.uint64(n_classes)])
        new_rows[place], new_weights[place] = rows[i], weights[i]
        table[lines[i], np.uint64(n_classes)] += 1
    _clear(table, values)
    return values.copy(), shares, counts, new_rows, new_weights, edges


@kernel()
def estimated_errors(counts: Array, confidence: float, z: float) -> Array:
    """The pessimistic error count of a leaf with each row of class weights."""
    result = np.zeros(len(counts))
    for b in range(len(counts)):
        n = most = 0.0
        for count in counts[b]:
            n, most = n + count, max(most, count)
        errors = n - most
        whole = max(errors, 1.0)
        c = whole + 0.5
        if c >= n:
            extra = 0.67 * (n - whole)
        else:
            extra = n * (c + z * z / 2 + z * np.sqrt(c * (1 - c / n) + z * z / 4)) / (n + z * z) - whole
        if errors < 1:
            flawless = n * (1 - confidence ** (1 / n))
            extra = flawless + errors * (extra - flawless)
        result[b] = errors + extra
    return result


@kernel()
def classify(codes: Array, feature: Array, cut: Array, children: Array, value: Array, counts: Array) -> Array:
    """Class probabilities from a flat tree, in which node i has ``children[i]`` to ``children[i + 1]``."""
    n_classes = counts.shape[1]
    result = np.zeros((codes.shape[1], n_classes))
    weight = np.zeros(len(feature))
    for node in range(len(feature)):
        for k in range(n_classes):
            weight[node] += counts[node, k]
    nodes, shares = np.empty(len(feature), np.int32), np.empty(len(feature))
    for i in range(len(result)):
        nodes[0], shares[0], depth = 0, 1.0, 1
        while depth:
            depth -= 1
            node, share = nodes[depth], shares[depth]
            if feature[node] < 0:
                for k in range(n_classes):
                    result[i, k] += share * counts[node, k] / weight[node]
                continue
            code = codes[feature[node], i]
            if code >= 0 and cut[node] >= 0:
                code = int(code > cut[node])
            pending = depth
            for child in range(children[node], children[node + 1]):
                if code < 0 or value[child] == code:
                    nodes[depth] = child
                    shares[depth] = share * weight[child] / weight[node] if code < 0 else share
                    depth += 1
            if depth == pending:  # a branch that no training case took
                majority = 0
                for k in range(n_classes):
                    if counts[node, k] > counts[node, majority]:
                        majority = k
                result[i, majority] += share
    return result
