# A package index: written as JSON, read back, its versions and requirements
# parsed with regular expressions, overridden in layers, and its closures listed.
with builtins;
let
  count = 14000;

  mod = a: b: a - b * (a / b);
  scatter = i: salt: mod ((i + 1) * 48271 + salt * 69621) 2147483647;
  nameOf = i: "pkg${toString i}";
  versionOf = i: concatStringsSep "." (map (salt: toString (mod (scatter i salt) 23)) [ 1 2 3 ]);

  published = toJSON (genList (i: {
    id = "${nameOf i}-${versionOf i}";
    summary = concatStringsSep " " (genList (k: "word${toString (mod (scatter i k) 500)}") 12);
    requires = if i < 8 then [ ] else
      genList (k: let d = mod (scatter i k) (i / 8); in "${nameOf d} >= ${versionOf (d + k)}") 3;
  }) count);

  parse = entry:
    let id = parseDrvName entry.id;
    in {
      inherit (id) name;
      value = id // {
        keywords = filter isString (split " " entry.summary);
        requires = map (match "([a-z0-9]+) >= ([0-9.]+)") entry.requires;
        flags = [ ];
      };
    };

  overlay = index: layer: mapAttrs (name: package: package // {
    flags = package.flags ++ [ "-DLAYER${toString layer}=${replaceStrings [ "." ] [ "_" ] package.version}" ];
  }) index;
  index = foldl' overlay (listToAttrs (map parse (fromJSON published))) (genList (n: n) 8);

  satisfied = need: compareVersions index.${head need}.version (elemAt need 1) >= 0;
  closure = name: map (item: item.key) (genericClosure {
    startSet = [ { key = name; } ];
    operator = item: map (need: { key = head need; }) (filter satisfied index.${item.key}.requires);
  });
  scripts = mapAttrs (name: _: concatStringsSep "\n"
    (map (d: "build ${d} ${toString index.${d}.flags}") (sort lessThan (closure name)))) index;
in {
  keywords = length (attrNames (groupBy (word: word) (concatMap (p: p.keywords) (attrValues index))));
  digest = hashString "sha256" (concatStringsSep "\n" (attrValues scripts));
}
