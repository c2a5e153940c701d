"""Forty textbook formulas. Every variable is uniform from 1 to 5 unless a range is given.

Those in even places were tuned on, and those in odd places were kept aside.
"""

import numpy as np
import sympy

SLOW, FAST, ANGLE = (1, 2), (3, 10), (0.2, 1.3)
FORMULAS = {
    "gravitation": ("G*m1*m2/r**2", {}),
    "Coulomb's law": ("q1*q2/(4*pi*e*r**2)", {}),
    "kinetic energy": ("m*(u**2 + v**2 + w**2)/2", {}),
    "mechanical energy": ("m*v**2/2 + m*g*h", {}),
    "ideal gas": ("n*R*T/V", {}),
    "Stefan and Boltzmann": ("s*A*T**4", {}),
    "pendulum": ("2*pi*sqrt(l/g)", {}),
    "escape speed": ("sqrt(2*G*M/r)", {}),
    "relativistic mass": ("m/sqrt(1 - v**2/c**2)", {"v": SLOW, "c": FAST}),
    "relativistic momentum": ("m*v/sqrt(1 - v**2/c**2)", {"v": SLOW, "c": FAST}),
    "adding speeds": ("(u + v)/(1 + u*v/c**2)", {}),
    "Doppler effect": ("f*(c + u)/(c - v)", {"u": SLOW, "v": SLOW, "c": FAST}),
    "centre of mass": ("(m1*r1 + m2*r2)/(m1 + m2)", {}),
    "reduced mass": ("m1*m2/(m1 + m2)", {}),
    "distance": ("sqrt((x2 - x1)**2 + (y2 - y1)**2)", {}),
    "impedance": ("sqrt(R**2 + (a - b)**2)", {}),
    "normal density": ("exp(-(x/s)**2/2)/(sqrt(2*pi)*s)", {"x": (1, 3), "s": (1, 3)}),
    "barometric formula": ("n*exp(-m*g*h/T)", {"m": SLOW, "g": SLOW, "h": SLOW, "T": FAST}),
    "charging a capacitor": ("V*(1 - exp(-t/(R*C)))", {}),
    "diode": ("i*(exp(q*V/T) - 1)", {"q": SLOW, "V": SLOW, "T": (1, 3)}),
    "torque": ("r*F*sin(a)", {"a": (0, 5)}),
    "range of a projectile": ("v**2*sin(2*a)/g", {"a": ANGLE}),
    "Lorentz force": ("q*(E + B*v*sin(a))", {}),
    "sliding down a slope": ("g*(sin(a) - k*cos(a))", {"a": ANGLE}),
    "isothermal work": ("n*R*T*log(V2/V1)", {}),
    "rocket equation": ("u*log(m0/m1) - g*t", {}),
    "potential energy": ("G*m1*m2*(1/r2 - 1/r1)", {}),
    "conduction of heat": ("k*A*(T2 - T1)/d", {}),
    "thin lens": ("1/(1/d1 + n/d2)", {}),
    "van der Waals": ("R*T/(V - b) - a/V**2", {"V": FAST, "b": SLOW}),
    "interference": ("a + b + 2*sqrt(a*b)*cos(d)", {}),
    "law of cosines": ("sqrt(a**2 + b**2 - 2*a*b*cos(t))", {"a": SLOW, "b": FAST}),
    "Larmor's formula": ("q**2*a**2/(6*pi*e*c**3)", {}),
    "Poiseuille's law": ("pi*r**4*p/(8*n*l)", {}),
    "driven oscillator": ("q*E/(m*(u**2 - w**2))", {"u": (3, 5), "w": SLOW}),
    "Kepler's third law": ("2*pi*sqrt(a**3/(G*(m1 + m2)))", {}),
    "Planck's oscillator": ("h*w/(exp(h*w/T) - 1)", {}),
    "Compton scattering": ("w/(1 + w*(1 - cos(a))/m)", {}),
    "damped oscillation": ("A*exp(-g*t)*cos(w*t)", {"g": (0.1, 1), "t": (0, 3), "w": (1, 3)}),
    "field of a dipole": ("3*p*cos(a)*sin(a)/(4*pi*e*r**3)", {"r": (1, 3)}),
}


def physics_table(name, noise, rows=1000):
    """The true formula in x0, x1 and so on, and X and y. Noise is a share of y's deviation."""
    text, ranges = FORMULAS[name]
    truth = sympy.sympify(text, {"E": sympy.Symbol("E")})
    variables, rng = sorted(truth.free_symbols, key=str), np.random.default_rng(0)
    X = np.column_stack([rng.uniform(*ranges.get(str(v), (1, 5)), rows) for v in variables])
    y = sympy.lambdify(variables, truth)(*X.T)
    renamed = truth.subs(
        {v: sympy.Symbol(f"x{i}") for i, v in enumerate(variables)}, simultaneous=True
    )
    return renamed, X, y + noise * y.std() * rng.normal(size=rows)


def is_recovered(found, truth, X):
    """SRBench's test: with its numbers rounded, it is the truth but for a factor or an offset."""
    symbols = sympy.symbols(f"x:{X.shape[1]}", positive=True)
    found, truth = (
        e.subs({s: symbols[int(s.name[1:])] for s in e.free_symbols}) for e in (found, truth)
    )
    rounded = {
        number: sympy.Rational(f"{float(number):.3g}") if abs(number) > 1e-4 else 0
        for number in found.atoms(sympy.Float)
    }
    found = found.xreplace(rounded)
    for gap in (found / truth, found - truth):
        # SymPy can take for ever on a wrong formula, so numbers rule those out first.
        with np.errstate(all="ignore"):
            values = np.atleast_1d(sympy.lambdify(symbols, gap.subs(sympy.zoo, sympy.nan))(*X.T))
            is_flat = found != 0 and np.ptp(values) < 1e-7 * (np.abs(values).max() + 1)
        if is_flat and all(sympy.simplify(gap.diff(symbol)) == 0 for symbol in symbols):
            return True
    return False
