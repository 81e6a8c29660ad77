-- The twin of german.cyc in Murphi: the same variables, rules and invariants, and so the same states.
const N : 3;
type
  Node : scalarset(N);
  Data : scalarset(2);
  Cmd : enum {Empty, ReqS, ReqE, Inv, InvAck, GntS, GntE};
  Line : enum {I, S, E};
var
  cache : array [Node] of Line;
  memData, auxData : Data;
  cacheData, ch2Data, ch3Data : array [Node] of Data;
  ch1, ch2, ch3 : array [Node] of Cmd;
  invSet, shrSet : array [Node] of boolean;
  exGntd : boolean;
  curCmd : Cmd;
  curPtr : Node;

ruleset d : Data; p : Node do
  startstate begin
    for i : Node do
      cache[i] := I; cacheData[i] := d; ch2Data[i] := d; ch3Data[i] := d;
      ch1[i] := Empty; ch2[i] := Empty; ch3[i] := Empty; invSet[i] := false; shrSet[i] := false;
    end;
    memData := d; auxData := d; exGntd := false; curCmd := Empty; curPtr := p;
  end;
end;

ruleset i : Node do
  rule "sendReqS" ch1[i] = Empty & cache[i] = I ==> begin ch1[i] := ReqS; end;
  rule "sendReqE" ch1[i] = Empty & cache[i] != E ==> begin ch1[i] := ReqE; end;
  rule "recvReq" curCmd = Empty & ch1[i] != Empty ==>
    begin curCmd := ch1[i]; curPtr := i; ch1[i] := Empty; invSet := shrSet; end;
  rule "sendInv" ch2[i] = Empty & invSet[i] & (curCmd = ReqE | (curCmd = ReqS & exGntd)) ==>
    begin ch2[i] := Inv; invSet[i] := false; end;
  rule "sendInvAck" ch2[i] = Inv & ch3[i] = Empty ==>
    begin ch2[i] := Empty; ch3[i] := InvAck; ch3Data[i] := cacheData[i]; cache[i] := I; end;
  rule "recvInvAckE" ch3[i] = InvAck & curCmd != Empty & exGntd ==>
    begin ch3[i] := Empty; shrSet[i] := false; exGntd := false; memData := ch3Data[i]; end;
  rule "recvInvAckS" ch3[i] = InvAck & curCmd != Empty & !exGntd ==>
    begin ch3[i] := Empty; shrSet[i] := false; end;
  rule "recvGntS" ch2[i] = GntS ==> begin cache[i] := S; cacheData[i] := ch2Data[i]; ch2[i] := Empty; end;
  rule "recvGntE" ch2[i] = GntE ==> begin cache[i] := E; cacheData[i] := ch2Data[i]; ch2[i] := Empty; end;
  ruleset d : Data do
    rule "store" cache[i] = E ==> begin cacheData[i] := d; auxData := d; end;
  end;
end;

rule "sendGntS" curCmd = ReqS & ch2[curPtr] = Empty & !exGntd ==>
  begin ch2[curPtr] := GntS; ch2Data[curPtr] := memData; shrSet[curPtr] := true; curCmd := Empty; end;
rule "sendGntE" curCmd = ReqE & ch2[curPtr] = Empty & !exGntd & forall j : Node do !shrSet[j] end ==>
  begin ch2[curPtr] := GntE; ch2Data[curPtr] := memData; shrSet[curPtr] := true; exGntd := true; curCmd := Empty; end;

invariant "ctrl"
  forall i : Node do forall j : Node do
    i != j -> ((cache[i] = E -> cache[j] = I) & (cache[i] = S -> cache[j] != E))
  end end;
invariant "data"
  (!exGntd -> memData = auxData) & forall i : Node do cache[i] != I -> cacheData[i] = auxData end;
