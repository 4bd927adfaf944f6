#!/usr/bin/env python3
"""Records what OpenUSD reads from each scene in a folder, for tests/it/openusd.rs. It needs `pip install usd-core`.

With no folder it takes this one, saves a binary copy of each scene, and lists USD's schemas for spg-script.
"""

import json
import math
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

from pxr import Gf, Plug, Sdf, Tf, Usd, UsdGeom

HERE = Path(__file__).resolve().parent
SCHEMAS = HERE.parents[2] / "spg-script/src/scene/usd/schemas.usda"
FRAMES = 16
LONGEST_LIST = 64

Answer = None | bool | int | float | str | list["Answer"]


def flat(value: object) -> list[Answer]:
    """The numbers or texts in a value, as a script gets them."""
    if isinstance(value, Gf.Quath | Gf.Quatf | Gf.Quatd):
        return flat(value.imaginary) + flat(value.real)
    if isinstance(value, Sdf.AssetPath):
        return [value.resolvedPath or value.path]
    if isinstance(value, Sdf.TimeCode):
        return [float(value)]
    if isinstance(value, Sdf.PathExpression):
        return [value.GetText()]
    if isinstance(value, Sdf.Path | str):
        return [str(value)]
    if isinstance(value, int):
        # Lua keeps the bits of a uint64, and a bool[] reads as 0 and 1.
        return [(value + 2**63) % 2**64 - 2**63]
    if isinstance(value, float):
        return [value if math.isfinite(value) else str(value)]
    return [item for part in value for item in flat(part)]  # type: ignore[attr-defined]


def answer(value: object, is_array: bool = False) -> Answer:
    if value is None or isinstance(value, bool):
        return value
    items = flat(value)
    if len(items) == 1 and not is_array:
        return items[0]
    return items if len(items) <= LONGEST_LIST else [len(items), *items[-LONGEST_LIST:]]


def source_of(attribute: Usd.Attribute) -> Usd.Attribute:
    """The last attribute with a value along the connections, which NVIDIA's runtime follows from a Shader."""
    for target in attribute.GetConnections()[:1]:
        source = attribute.GetStage().GetAttributeAtPath(target)
        if source and source_of(source).HasValue():
            return source_of(source)
    return attribute


def attribute_at(attribute: Usd.Attribute, time: float) -> Answer:
    if attribute.GetPrim().GetTypeName() == "Shader":
        attribute = source_of(attribute)
    if attribute.GetTypeName() in (Sdf.ValueTypeNames.Opaque, Sdf.ValueTypeNames.Group):
        return None
    value = attribute.Get(time)
    return answer(value, hasattr(value, "_isVtArray"))


def read(prim: Usd.Prim, time: float) -> Iterator[tuple[str, Answer]]:
    yield "path", str(prim.GetPath())
    for attribute in prim.GetAttributes():
        yield attribute.GetName(), attribute_at(attribute, time)
    for relationship in prim.GetRelationships():
        yield relationship.GetName(), answer(relationship.GetTargets(), is_array=True)
    if prim.GetTypeName() not in ("RenderProduct", "RenderVar"):
        cache = UsdGeom.XformCache(time)
        yield "local_matrix", answer(cache.GetLocalTransformation(prim)[0])
        yield "world_matrix", answer(cache.GetLocalToWorldTransform(prim))


def record(scene: Path) -> str:
    """A line of JSON for each prim and attribute: their names, then the value in each frame until it stays."""
    stage = Usd.Stage.Open(str(scene))
    root = stage.GetRootLayer()
    states_rates = root.HasTimeCodesPerSecond() and root.HasFramesPerSecond()
    step = root.timeCodesPerSecond / root.framesPerSecond if states_rates else 1
    products = [prim for prim in stage.Traverse(Usd.TraverseInstanceProxies()) if prim.GetTypeName() == "RenderProduct"]
    lines: list[list[Answer]] = [["/", "products", [str(prim.GetPath()) for prim in products]]]

    # What a layer names but the stage lacks must be absent for a script too.
    paths = {prim.GetPath() for prim in stage.Traverse(Usd.TraverseInstanceProxies(Usd.PrimAllPrimsPredicate))}
    root.Traverse("/", lambda path: paths.add(path.StripAllVariantSelections().GetPrimPath()))
    for path in sorted(path for path in paths if path.IsPrimPath() and not path.HasPrefix("/Probe")):
        prim = stage.GetPrimAtPath(path)
        if not prim or not prim.IsActive():
            lines.append([str(path), "path", None])
            continue
        frames = [dict(read(prim, root.startTimeCode + frame * step)) for frame in range(FRAMES)]
        for name in frames[0]:
            values = [frame[name] for frame in frames]
            while len(values) > 1 and values[-1] == values[-2]:
                values.pop()
            if values != [None]:
                lines.append([str(path), name, *values])
    text = "".join(json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n" for line in lines)
    return text.replace(str(scene.parent), "$FOLDER")


def list_schemas() -> str:
    """A class for each schema, of its base's type, with the fallbacks and relationships that it adds to that."""
    registry = Usd.SchemaRegistry()

    def declarations(name: str) -> list[str]:
        finders = (
            registry.FindConcretePrimDefinition,
            registry.FindAbstractPrimDefinition,
        )
        found = (find(name) for find in (*finders, registry.FindAppliedAPIPrimDefinition))
        definition = next(filter(None, found), None)
        layer = Sdf.Layer.CreateAnonymous(".usda")
        prim = Sdf.CreatePrimInLayer(layer, "/Schema")
        for property_name in definition.GetPropertyNames() if definition else []:
            if not definition or definition.GetRelationshipDefinition(property_name):
                Sdf.RelationshipSpec(prim, property_name, custom=False)
            elif (value := definition.GetAttributeFallbackValue(property_name)) is not None:
                type_name = definition.GetAttributeDefinition(property_name).GetTypeName()
                if type_name == Sdf.ValueTypeNames.PathExpression:
                    type_name, value = Sdf.ValueTypeNames.String, str(value)
                Sdf.AttributeSpec(prim, property_name, type_name).default = value
        return [line for line in layer.ExportToString().splitlines() if line.startswith("    ")]

    version = ".".join(map(str, Usd.GetVersion()[1:]))
    text = f"#usda 1.0\n# The fallbacks of OpenUSD {version}, as spg-cli/tests/usd/record.py found them.\n"
    types = Plug.Registry.GetAllDerivedTypes(Tf.Type.Find(Usd.SchemaBase))
    for schema in sorted(types, key=registry.GetSchemaTypeName):
        name = registry.GetSchemaTypeName(schema)
        is_typed = schema.IsA(Tf.Type.Find(Usd.Typed))
        base = registry.GetSchemaTypeName(schema.baseTypes[0]) if is_typed else ""
        inherited = declarations(base)
        own = "".join(f"\n{line}" for line in declarations(name) if line not in inherited)
        if name and (own or is_typed):
            text += " ".join(
                filter(
                    None,
                    ["class", base, f'"{name}"', f"{{{own}\n}}\n" if own else "{}\n"],
                )
            )
    return text


def pack(folder: Path) -> None:
    """USD reads only packages that are not compressed."""
    with zipfile.ZipFile(folder.with_suffix(".usdz"), "w") as package:
        for file in sorted(folder.rglob("*.*"), key=lambda file: file.name != "first.usda"):
            package.writestr(zipfile.ZipInfo(str(file.relative_to(folder))), file.read_bytes())


def main() -> None:
    folder = Path(sys.argv[1]).resolve() if sys.argv[1:] else HERE
    if folder == HERE:
        SCHEMAS.write_text(list_schemas())
        pack(HERE / "parts/package")
    for scene in sorted(folder.glob("*.usda")):
        scene.with_suffix(".jsonl").write_text(record(scene))
        if folder == HERE:
            Sdf.Layer.FindOrOpen(str(scene)).Export(str(scene.with_suffix(".usdc")))


if __name__ == "__main__":
    main()
